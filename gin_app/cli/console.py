from gin_app.console import announce_compiling as announce_compiling  # MOVED
from gin_app.console import printable as printable  # MOVED
from gin_app.console import progress_bar as progress_bar  # MOVED
from gin_app.console import tell as tell  # MOVED
from gin_app.console import tell_error as tell_error  # MOVED
