#' @details
#' Start with [condens()]. The estimators are written in Python and ship inside this package.
#' Python starts at the first fit, and reticulate then installs what they need, unless the
#' environment variable `RETICULATE_PYTHON` names an interpreter that has it already.
#'
#' The option `condens.progress` turns progress messages on (`TRUE`) or off (`FALSE`). By default
#' they appear in interactive sessions, once work has lasted two seconds.
#' @keywords internal
"_PACKAGE"

#' @importFrom generics augment
#' @export
generics::augment

#' @importFrom generics evaluate
#' @export
generics::evaluate

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics tidy
#' @export
generics::tidy

.onLoad <- function(libname, pkgname) {
  declare_requirements()
  if (isNamespaceLoaded("parsnip")) register_engine()
  setHook(packageEvent("parsnip", "onLoad"), function(...) register_engine())
}
