"""Rollouts, the critic, PPO and the league. Nothing here knows of folders or clocks."""
