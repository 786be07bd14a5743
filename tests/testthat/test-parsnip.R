needs("parsnip", "workflows", "callr")
data <- gaussian()
spec <- conditional_density(estimator = "vine") |> parsnip::set_engine("condens", random_state = 0)
direct <- quick(x ~ z + g, data)

test_that("parsnip predicts means, intervals and quantiles", {
  model <- parsnip::fit(spec, x ~ z + g, data)
  expect_equal(predict(model, data)$.pred, fitted(direct))
  ends <- predict(model, data, type = "pred_int", level = 0.8)
  expect_equal(as.matrix(ends), predict(direct, type = "interval", level = 0.8), ignore_attr = TRUE)
  model <- parsnip::set_mode(spec, "quantile regression", quantile_levels = c(0.2, 0.7)) |>
    parsnip::fit_xy(data[c("z", "g")], data$x)
  expect_equal(
    as.matrix(predict(model, data)$.pred_quantile),
    predict(direct, type = "quantile", p = c(0.2, 0.7)),
    ignore_attr = TRUE
  )
  expect_identical(rlang::eval_tidy(update(spec, estimator = "forest")$args$estimator), "forest")
})

test_that("a workflow with case weights predicts after being reloaded in a new process", {
  weighted <- transform(data, w = hardhat::importance_weights(w))
  flow <- workflows::workflow(x ~ z + g, spec) |>
    workflows::add_case_weights(w) |>
    parsnip::fit(weighted)
  path <- withr::local_tempfile()
  saveRDS(flow, path)
  found <- in_new_process(function(path, data) {
    loadNamespace("workflows")
    predict(readRDS(path), data)$.pred
  }, path, data)
  expect_equal(found, fitted(quick(x ~ z + g, data, weights = w)))
})
