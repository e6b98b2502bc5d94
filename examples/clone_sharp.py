"""Teach the example transformer to play as Sharp does, from recorded moves. Then fine-tune it.

gin eval sharp --vs steady --games 1000 --record sharp.gin
gin export sharp.gin --player sharp --out sharp.npz
python -m examples.clone_sharp sharp.npz
gin --import examples.transformer eval clone.safetensors
gin --import examples.transformer eval runs/clone
"""

import sys
from pathlib import Path

import numpy as np
import torch

import agents
import train
from examples.transformer import AT, Transformer

CLONE, EPOCHS, BATCH, LAYOFF = "clone.safetensors", 3, 256, 3


def legal_logits(model, observations, masks):
    logits = model(torch.as_tensor(observations).float())
    return logits.masked_fill(torch.as_tensor(masks) == 0, -1e9)


def learn(file):
    data = np.load(file)
    observations, masks, actions = data["observations"], data["masks"], data["actions"]
    rows = np.flatnonzero(observations[:, AT["phase"]][:, LAYOFF] == 0)  # Layoffs are the solver's.
    torch.manual_seed(0)
    rng, model = np.random.default_rng(0), Transformer(observations.shape[1])
    optimizer, batches = torch.optim.Adam(model.parameters()), max(1, len(rows) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=EPOCHS * batches)
    for epoch in range(1, EPOCHS + 1):
        agreed = 0
        for batch in np.array_split(rng.permutation(rows), batches):
            logits = legal_logits(model, observations[batch], masks[batch])
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(logits, torch.as_tensor(actions[batch])).backward()
            optimizer.step()
            schedule.step()
            agreed += (logits.argmax(1).numpy() == actions[batch]).sum()
        print(f"Epoch {epoch}: the same move in {agreed / len(rows):.1%} of {len(rows):,}")
    agents.save_model(model, CLONE)


def fine_tune(*overrides):
    recipe = Path(__file__).with_name("transformer.toml")
    config = train.load_config(recipe, [f"start_from={CLONE}", "minutes=3", *overrides])
    print(train.run(config, "runs/clone"))


if __name__ == "__main__":
    learn(sys.argv[1])
    fine_tune(*sys.argv[2:])
