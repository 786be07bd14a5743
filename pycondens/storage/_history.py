"""The upgrades of this package's types, by the format version that made each one necessary.

Each speaks only of records, never of today's classes, so it stays right as those change.
"""
