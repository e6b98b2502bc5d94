"""The README's picture of a run's win rates. python -m measurements.curve RUN"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

from agents.loading import read_checkpoint

snapshots = sorted(Path(sys.argv[1], "snapshots").iterdir())
headers = [read_checkpoint(str(file)).header for file in snapshots]
figure, axes = plt.subplots(figsize=(6, 4), layout="constrained")
for opponent in headers[0]["win_rates"]:
    rates = [100 * header["win_rates"][opponent] for header in headers]
    axes.plot([header["seconds"] for header in headers], rates, "o-", label=opponent.title())
axes.set(xlabel="Seconds of training", ylabel="Games won (%)", ylim=(0, 100))
axes.grid(alpha=0.3)
axes.legend(title="Against")
figure.savefig("docs/curve.png", dpi=150)
