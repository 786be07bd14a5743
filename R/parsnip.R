#' A parsnip model of the whole conditional distribution
#'
#' Specifies [condens()] for tidymodels. In the mode `"regression"` it predicts the types
#' `"numeric"`, `"pred_int"` and `"raw"`, and in the mode `"quantile regression"` the type
#' `"quantile"`. Factors are not turned into dummies, and case weights are used. Other arguments of
#' [condens()] go to `parsnip::set_engine()`.
#'
#' @param mode `"regression"`. For quantiles, call
#'   `parsnip::set_mode("quantile regression", quantile_levels = )` on the result.
#' @param engine `"condens"`.
#' @param estimator As in [condens()].
#' @return A parsnip model specification.
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' model <- conditional_density(estimator = "vine") |>
#'   parsnip::set_mode("quantile regression", quantile_levels = c(0.1, 0.9)) |>
#'   parsnip::fit(mpg ~ wt, mtcars)
#' predict(model, mtcars[1:3, ])
#' @export
conditional_density <- function(mode = "regression", engine = "condens", estimator = NULL) {
  parsnip::new_model_spec(
    "conditional_density",
    args = list(estimator = rlang::enquo(estimator)), eng_args = NULL, method = NULL,
    mode = mode, user_specified_mode = !missing(mode),
    engine = engine, user_specified_engine = !missing(engine)
  )
}

#' @rdname conditional_density
#' @param object A specification.
#' @param parameters,fresh,... As in the `update()` methods of parsnip's own models.
#' @importFrom stats update
#' @export
update.conditional_density <- function(object, parameters = NULL, estimator = NULL, fresh = FALSE,
                                       ...) {
  parsnip::update_spec(
    object, parameters, list(estimator = rlang::enquo(estimator)), fresh, "conditional_density", ...
  )
}

register_engine <- function() {
  model <- "conditional_density"
  if (model %in% parsnip::get_from_env("models")) {
    return(invisible())
  }
  parsnip::set_new_model(model)
  for (mode in c("regression", "quantile regression")) {
    parsnip::set_model_mode(model, mode)
    parsnip::set_model_engine(model, mode, "condens")
    parsnip::set_dependency(model, "condens", "condens", mode)
    parsnip::set_fit(model, mode, "condens", list(
      interface = "formula", protect = c("formula", "data", "weights"),
      func = c(pkg = "condens", fun = "condens"), defaults = list()
    ))
    parsnip::set_encoding(model, mode, "condens", list(
      predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
      allow_sparse_x = FALSE
    ))
  }
  parsnip::set_model_arg(
    model, "condens", "estimator", "estimator", list(pkg = "condens", fun = "estimator"), FALSE
  )
  predicts <- function(mode, kind, ..., post = NULL) {
    args <- list(object = quote(object$fit), newdata = quote(new_data), ...)
    parsnip::set_pred(model, mode, "condens", kind, list(
      pre = NULL, post = post, func = c(fun = "predict"), args = args
    ))
  }
  predicts("regression", "numeric")
  predicts("regression", "raw")
  predicts("regression", "pred_int", type = "interval", level = quote(level), post = as_pred_int)
  predicts(
    "quantile regression", "quantile",
    type = "quantile", p = quote(object$spec$quantile_levels), post = as_pred_quantile
  )
}

as_pred_int <- function(ends, object) {
  tibble::tibble(.pred_lower = unname(ends[, "lower"]), .pred_upper = unname(ends[, "upper"]))
}

as_pred_quantile <- function(values, object) {
  levels <- object$spec$quantile_levels
  tibble::tibble(.pred_quantile = hardhat::quantile_pred(unname(values), levels))
}
