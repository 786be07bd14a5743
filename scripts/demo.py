"""Fit the bundled concrete table, score it on held-out rows, and save a figure."""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.model_selection import train_test_split

from pycondens import condens
from pycondens.datasets import load_concrete

train, test = train_test_split(load_concrete(), test_size=0.2, random_state=42)
print("Fitting. The first run also compiles its loops.\n")
fit = condens("strength ~ .", train, random_state=0)
print(fit.summary())

quantiles = fit.predict_distribution(test[:5]).quantile([0.05, 0.5, 0.95])
table = pd.DataFrame(quantiles, columns=["5%", "50%", "95%"])
print("\nPredicted quantiles of strength (MPa) for five held-out mixtures")
print(table.assign(observed=test["strength"].to_numpy()[:5]).round(1).to_string(index=False))
print(f"\nScores on {len(test)} held-out rows (coverage is of 90% intervals)")
print(fit.evaluate(test).round(3).to_string())

figure, axes = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
for kind, ax in zip(("density", "fan", "coverage"), axes, strict=True):
    fit.plot(kind, test, ax=ax)
figure.savefig("demo.png", dpi=120)
print("\nSaved demo.png")
