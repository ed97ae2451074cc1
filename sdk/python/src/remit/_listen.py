import json
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NoReturn

from ._loop import Loop
from ._memo import Memo
from ._program import Program, activate
from ._protocol import PROTOCOL, Request, Step
from ._replay import Replay


def listen(programs: Sequence[Program], *, read: Iterable[str | os.PathLike[str]] = ()) -> NoReturn:
    """Serves these programs, and then ends the process. Call it outside any event loop.

    Started by Remit, it takes one of them a step further. Started by you, it becomes the daemon of this paired machine,
    which starts this script again for each step. There the programs may read `sys.path`, and the folders in `read`.
    """
    by_name: dict[str, Program] = {}
    for program in programs:
        if (name := f"{program.name}@{program.version}") in by_name:
            raise ValueError(f"listen was given {name} twice")
        by_name[name] = program
    if not by_name:
        raise ValueError("listen was given no program")

    if (input := os.environ.get("REMIT_INPUT")) and (output := os.environ.get("REMIT_OUTPUT")):
        _activate(by_name, Path(input), Path(output))
    _serve(by_name, read)


def _activate(programs: dict[str, Program], input: Path, output: Path) -> NoReturn:
    request: Request = json.loads(input.read_bytes())
    if request["protocol"] != PROTOCOL:
        raise SystemExit(f"the request has protocol {request['protocol']}, and this SDK speaks protocol {PROTOCOL}")
    memo, loop = Memo(request["memo"]), Loop()
    replay = Replay(request, memo, loop)
    wanted = programs.get(f"{request['program']}@{request['version']}")
    step: Step = loop.run_until_complete(activate(wanted, replay)) if wanted else {"unknown": {"has": list(programs)}}
    if "calls" in step:
        memo.save(output / "memo")
    (output / "step").write_text(json.dumps(step))
    _flush()
    # An ordinary exit would close the tasks that wait, and so run their `finally` blocks.
    os._exit(0)


def _serve(names: Iterable[str], read: Iterable[str | os.PathLike[str]]) -> NoReturn:
    own = [sys.prefix, sys.base_prefix, *(folder for folder in sys.path if Path(folder).is_dir())]
    folders = dict.fromkeys(Path(folder).resolve() for folder in [*own, *read])
    flags = [*(f"--serve={name}" for name in names), *(f"--read={folder}" for folder in folders)]
    command = [sys.executable, *_entry_point(), *sys.argv[1:]]
    _flush()
    try:
        os.execvp("remit", ["remit", "runner", "run", *flags, "--", *command])
    except OSError as error:
        raise SystemExit(f"listen cannot start `remit`, which must be on PATH: {error}") from None


def _entry_point() -> list[str]:
    """What has Python start this script again, from any folder."""
    if module := sys.modules["__main__"].__spec__:
        run = f"runpy.run_module({module.name!r}, run_name='__main__', alter_sys=True)"
        return ["-c", f"import sys; sys.path[0] = {sys.path[0]!r}; import runpy; {run}"]
    if not Path(sys.argv[0]).is_file():
        raise SystemExit("listen must be called from a script, which Remit can start again")
    return [str(Path(sys.argv[0]).resolve())]


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
