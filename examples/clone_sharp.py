"""Behaviour cloning: teach a network to play as Sharp does, from recorded moves. Then fine-tune it.

gin eval sharp --vs steady --games 1000 --record sharp.gin
gin export sharp.gin --player sharp --out sharp.npz
python -m examples.clone_sharp sharp.npz
gin eval clone.safetensors
gin eval runs/clone
"""

import sys

import numpy as np
import torch

import agents
import gin_env
import train

CLONE = "clone.safetensors"
EPOCHS = 3
BATCH = 256
LAYING_OFF = gin_env.observation_layout()["phase"].start + 3  # The phase is one-hot.


def legal_logits(model, observations, masks):
    logits = model(torch.as_tensor(observations).float())["logits"]
    return logits.masked_fill(torch.as_tensor(masks) == 0, -1e9)


def learn(file):
    data = np.load(file)
    observations, masks, actions = data["observations"], data["masks"], data["actions"]
    rows = np.flatnonzero(observations[:, LAYING_OFF] == 0)  # A network is never asked to lay off.
    batches = max(1, len(rows) // BATCH)

    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    model = agents.CardNet()
    optimizer = torch.optim.Adam(model.parameters())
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
    config = train.load_config("card-net", [f"start_from={CLONE}", *overrides])
    print(train.run(config, "runs/clone"))


if __name__ == "__main__":
    learn(sys.argv[1])
    fine_tune(*sys.argv[2:])
