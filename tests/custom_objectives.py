"""Objectives and rewards as users write them, good and bad."""

import os

import numpy as np
import torch

import train

SEEN = []


@train.register_objective("plain-gradient")
def plain_gradient(outputs, batch, *, scale=1.0):
    chosen = outputs["log_probs"].gather(1, batch.chosen[:, None])[:, 0]
    return {"gradient": -scale * chosen * batch.advantages, "value": chosen.mean() * 0}


@train.register_objective("spy", move_values=True)
def spy(outputs, batch):
    SEEN.append((outputs, batch))
    gains = (batch.move_values - batch.move_values.nanmean(1, keepdim=True)).nan_to_num()
    return {"greedy": -(outputs["log_probs"].exp() * gains).sum(1)}


@train.register_objective("faulty")
def faulty(outputs, batch, *, fault):
    log_probs = outputs["log_probs"]
    match fault:
        case "raise":
            raise KeyError("lost")
        case "shape":
            return {"mine": log_probs}
        case "tensor":
            return log_probs.sum()
        case "NaN":
            return {"mine": log_probs[:, 0] * torch.nan}
        case "gradient":
            return {"mine": (log_probs[:, 0] * 0).sqrt()}
        case "detached":
            return {"mine": log_probs.detach().exp().square().sum(1)}
        case "constant":
            return {"mine": batch.advantages, "more": 1.0}
        case "warm-up" if batch.progress < 0.3:
            return {"mine": 0.0}
        case "backward":
            return {"mine": log_probs[:, 0].exp().add_(1)}
        case "unvalued":
            return {"mine": batch.move_values.sum()}
        case "late" if batch.progress > 0.5:
            raise KeyError("lost")
        case "other-rank" if os.getpid() != int(os.environ["RANK_0_PID"]):
            raise KeyError("lost")
    return {"mine": log_probs.exp().square().sum(1)}


@train.register_reward("gin-only")
def gin_only(hands, *, bonus=1.0):
    SEEN.append(hands)
    return bonus * (hands.outcomes == "gin") * np.sign(hands.points)


@train.register_reward("faulty")
def faulty_reward(hands, *, fault):
    if fault == "raise":
        raise KeyError("lost")
    return {"shape": hands.points[:1], "NaN": hands.points * np.nan, "text": hands.outcomes}[fault]
