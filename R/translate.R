# R's terms in the pure transforms of a model file (pycondens/formula/_transforms.py).

# Python templates, by R function and number of arguments. `1 *` makes numbers of logicals.
templates <- local({
  same <- c(
    "abs", "sign", "sqrt", "floor", "exp", "expm1", "log", "log1p", "log2", "log10",
    "sin", "cos", "tan", "tanh"
  )
  operators <- c("+", "-", "*", "/", "<", "<=", ">", ">=", "==", "!=")
  c(
    stats::setNames(paste0(same, "(1 * %s)"), paste(same, 1)),
    stats::setNames(paste("(1 * %s", operators, "%s)"), paste(operators, 2)),
    "( 1" = "%s", "I 1" = "%s", "- 1" = "(-1 * %s)", "ceiling 1" = "ceil(1 * %s)",
    "^ 2" = "(%s ** %s)", "%% 2" = "(%s %% %s)", "log 2" = "(log(%s) / log(%s))",
    "pmin 2" = "minimum(%s, %s)", "pmax 2" = "maximum(%s, %s)",
    "factor 1" = "factor(%s)", "as.factor 1" = "factor(%s)"
  )
})

# Python code in which _0, _1, ... stand for `variables`; NULL if a term has no pure equivalent.
python_code <- function(expr, variables, data, env) {
  value_of <- function(expr) eval(expr, data, env)
  is_variable <- function(expr) is.symbol(expr) && as.character(expr) %in% variables
  placeholder <- function(expr) paste0("_", match(as.character(expr), variables) - 1)
  number <- function(expr) if (is.call(expr)) operation(expr) else operand(expr)
  operand <- function(expr) {
    value <- value_of(expr)
    if (!(is.numeric(value) || is.logical(value)) || !is.null(dim(value))) {
      NA
    } else if (is_variable(expr)) {
      placeholder(expr)
    } else if (length(value) == 1 && is.finite(value)) {
      sprintf("(%.17g)", as.double(value))
    } else {
      NA
    }
  }
  operation <- function(expr) {
    name <- deparse1(expr[[1]])
    args <- as.list(expr)[-1]
    template <- templates[paste(name, length(args))]
    if (!is_standard(name, env)) {
      NA
    } else if (name %in% c("poly", "scale")) {
      fitted_transform(expr, number, value_of)
    } else if (is.na(template) || !is.null(names(args))) {
      NA
    } else if (name %in% c("factor", "as.factor") && is_variable(args[[1]])) {
      if (is.ordered(value_of(args[[1]]))) NA else fill(template, placeholder(args[[1]]))
    } else if (name %in% c("==", "!=") && is_variable(args[[1]]) && is.character(args[[2]])) {
      fill("(%s %s %s)", placeholder(args[[1]]), name, encodeString(args[[2]], quote = '"'))
    } else {
      do.call(fill, c(unname(template), lapply(args, number)))
    }
  }
  if (!length(variables)) {
    return(NULL)
  }
  code <- if (is.symbol(expr) && is.null(dim(value_of(expr)))) "_0" else number(expr)
  if (!is.na(code)) enc2utf8(code)
}

# poly() and scale() translate only with the constants that model.frame() wrote into their calls.
fitted_transform <- function(expr, number, value_of) {
  if (is_call_to(expr, "scale")) {
    call <- match.call(scale, expr)
    constant <- function(value, none) {
      if (isFALSE(value)) none else if (is.numeric(value)) number(unname(value)) else NA
    }
    centred <- fill("(%s - %s)", number(call$x), constant(call$center, 0))
    return(fill("(%s / %s)", centred, constant(call$scale, 1)))
  }
  call <- match.call(stats::poly, expr)
  raw <- isTRUE(value_of(call$raw))
  if (!raw && is.null(call$coefs$alpha)) {
    return(NA)
  }
  degree <- c(as.list(call)[-1][!nzchar(names(call)[-1])], call$degree, 1)[[1]]
  degree <- value_of(degree)
  if (length(degree) != 1) {
    return(NA)
  }
  fill("poly(%s, %d, raw=%s)", number(call$x), as.integer(degree), if (raw) "True" else "False")
}

fill <- function(template, ...) if (anyNA(list(...))) NA else sprintf(template, ...)

# Whether a name still means the function that R gives it.
is_standard <- function(name, env) {
  standard <- if (name == "poly") stats::poly else get0(name, baseenv(), mode = "function")
  !is.null(standard) && identical(get0(name, env, mode = "function"), standard)
}
