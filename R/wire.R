# Values to and from pycondens/r/_wire.py.

encode_table <- function(table, evaluated = TRUE) {
  list(
    names = as.list(enc2utf8(names(table))),
    columns = unname(Map(encode_column, table, names(table))),
    n = nrow(table),
    evaluated = evaluated
  )
}

encode_column <- function(values, name) {
  column <- function(kind, numbers, levels = character()) {
    list(kind = kind, numbers = encode_numbers(numbers), levels = as.list(enc2utf8(levels)))
  }
  if (is.character(values)) {
    levels <- unique(values[!is.na(values)])
    column("text", match(values, levels) - 1, levels)
  } else if (is.factor(values)) {
    levels <- replace(levels(values), is.na(levels(values)), "<NA>")
    column(if (is.ordered(values)) "ordered" else "nominal", as.integer(values) - 1, levels)
  } else if (inherits(values, c("Date", "POSIXt"))) {
    column("time", if (inherits(values, "Date")) 86400 * unclass(values) else values)
  } else if (inherits(values, "difftime")) {
    column("duration", as.double(values, units = "secs"))
  } else if (is.logical(values)) {
    column("logical", values)
  } else if (is.numeric(values) && NCOL(values) == 1) {
    column(if (is.integer(values)) "integer" else "number", values)
  } else {
    refuse(
      "Column ", listed(name), " is a ", class(unclass(values))[1],
      ", but must hold numbers, factors, text, logicals or dates."
    )
  }
}

encode_numbers <- function(values) as.array(as.double(values))

encode_weights <- function(weights) {
  if (is.null(weights)) {
    return(NULL)
  }
  if (!is.numeric(weights)) refuse("`weights` must be numbers, not a ", class(weights)[1], ".")
  encode_numbers(unclass(weights))
}

# An option as Python would spell it: 5 is a whole number, NA is None, names make a dict.
encode_option <- function(value) {
  if (is.factor(value)) value <- as.character(value)
  if (is.null(value) || is.object(value) || is.matrix(value) || !is.vector(value)) {
    value
  } else if (is.list(value) || length(value) != 1 || !is.null(names(value))) {
    lapply(value, encode_option)
  } else if (is.na(value)) {
    NULL
  } else if (is.double(value) && abs(value) <= .Machine$integer.max && value %% 1 == 0) {
    as.integer(value)
  } else {
    value
  }
}

encode_options <- function(options) {
  if (sum(nzchar(names(options))) < length(options)) refuse("Every option in `...` needs a name.")
  stats::setNames(lapply(options, encode_option), as.character(names(options)))
}

# Give values from Python the type of the column `like`, if any. Matrices hold levels as text.
restore <- function(values, like = NULL) {
  if (!is.list(values)) {
    if (is.double(like)) storage.mode(values) <- "double"
    return(values)
  }
  text <- values$codes
  text[] <- values$levels[values$codes]
  if (is.matrix(text) || is.character(like)) {
    text
  } else if (is.factor(like)) {
    factor(text, levels(like), ordered = is.ordered(like))
  } else {
    factor(text, values$levels, ordered = TRUE)
  }
}
