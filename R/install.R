# Runs once, at install time, in the source root: gives the package its own copy of the Python code.
local({
  target <- Sys.getenv("R_PACKAGE_DIR")
  if (basename(target) == "condens") {
    for (file in dir("pycondens", "[.](py|csv|R)$", recursive = TRUE, full.names = TRUE)) {
      copy <- file.path(target, "python", file)
      dir.create(dirname(copy), showWarnings = FALSE, recursive = TRUE)
      stopifnot(file.copy(file, copy, overwrite = TRUE, copy.date = TRUE))
    }
  }
})
