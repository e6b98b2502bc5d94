from gin_env.envs.view import Event as Event  # MOVED
from gin_env.envs.view import View as View  # MOVED
from gin_env.envs.view import legal_actions as legal_actions  # MOVED
from gin_env.envs.view import refusal as refusal  # MOVED
from gin_env.envs.view import view_of as view_of  # MOVED
