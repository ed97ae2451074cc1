"""The programs that the tests run. programs.mts has the same, but for `crowd`."""

import asyncio
import os
import signal
import sys
from datetime import timedelta
from pathlib import Path

from pydantic import BaseModel

from remit import CallFailure, Context, Failure, Outputs, Program, Reference, listen, program


class Name(BaseModel):
    name: str


def tally(name: str) -> None:
    with (Path.home() / "tally").open("a") as file:
        print(name, file=file)


def die_once(place: str) -> None:
    """The process is killed when it first gets here."""
    if not (Path.home() / place).exists():
        (Path.home() / place).touch()
        tally("killed")
        os.kill(os.getpid(), signal.SIGKILL)


def text_of(path: str | Path) -> str:
    return Path(path).read_text()


@program(name="journey", version="1")
async def journey(ctx: Context, _: Outputs) -> Outputs:
    async def work(name: str) -> str:
        answer = await ctx.agent("work", {"name": name}, Name)
        die_once(name)
        return answer.name

    names = await asyncio.gather(work("left"), work("right"))
    caught = None
    try:
        await ctx.agent("broken")
    except CallFailure as failure:
        caught = failure.failure_class
        die_once("broken")
    await ctx.sleep(timedelta(milliseconds=1))
    die_once("sleep")
    payment = {"amount": 0.1 + 0.2, "note": "é😀\n${x}", "large": 1e21, "whole": 1.0, "none": None}
    decision = await ctx.approval("review", payment)
    die_once("review")
    for node in ["pay", "notify"]:
        await ctx.effect(node, payment)
        die_once(node)
    return {"names": names, "caught": caught, "by": decision.by, "verdict": "DONE"}


@program(name="fickle", version="1")
async def fickle(ctx: Context, _: Outputs) -> Outputs:
    try:
        await ctx.agent("work", {"name": text_of(Path.home() / "mood")})
        await ctx.approval("review")
    except BaseException:
        return {"swallowed": True}
    return {}


def greeter(version: str) -> Program:
    @program(name="greeter", version=version)
    async def greet(ctx: Context, _: Outputs) -> Outputs:
        answer = await ctx.agent("work", Name(name=f"v{version}"), Name)
        await ctx.approval("review")
        return {"name": answer.name, "version": version}

    return greet


@program(name="chains", version="1")
async def chains(ctx: Context, _: Outputs) -> None:
    async def chain(name: str) -> None:
        await ctx.agent("work", {"name": name})
        # Many turns of the event loop must not let the next result overtake.
        for _ in range(50 if name == "b" else 0):
            await asyncio.sleep(0)
        await ctx.agent("work", {"name": f"{name} at {ctx.now.hour}"})

    async with asyncio.TaskGroup() as group:
        group.create_task(chain("a"))
        group.create_task(chain("b"))


@program(name="race", version="1")
async def race(ctx: Context, _: Outputs) -> Outputs:
    work = asyncio.create_task(ctx.agent("work"))
    sleep = asyncio.create_task(ctx.sleep(timedelta(seconds=90)))
    await asyncio.wait([work, sleep], return_when=asyncio.FIRST_COMPLETED)
    return {"winner": "work" if work.done() else "sleep"}


@program(name="crowd", version="1")
async def crowd(ctx: Context, _: Outputs) -> Outputs:
    async def member(number: int) -> int:
        return number

    done, _waiting = await asyncio.wait([asyncio.create_task(member(number)) for number in range(8)])
    return {"order": [task.result() for task in done]}


@program(name="late", version="1")
async def late(ctx: Context, _: Outputs) -> None:
    branch = asyncio.create_task(ctx.agent("work"))
    await ctx.approval("review")
    await branch


@program(name="lossy", version="1")
async def lossy(ctx: Context, _: Outputs) -> None:
    await ctx.effect("pay", {"amount": 10**30 + 1})


@program(name="guarded", version="1")
async def guarded(ctx: Context, _: Outputs) -> None:
    try:
        await ctx.agent("work", {"flag": True}, Name)
    except BaseException:
        tally("catch")
        raise
    finally:
        tally("finally")


class Count(BaseModel):
    count: int


@program(name="typed", version="1")
async def typed(_: Context, it: Count) -> Outputs:
    if it.count < 0:
        raise Failure("Scope", "too few")
    return {"twice": it.count * 2}


@program(name="impatient", version="1")
async def impatient(ctx: Context, _: Outputs) -> None:
    await asyncio.wait_for(ctx.approval("review"), 60)


class Rows(BaseModel):
    rows: Reference


@program(name="reader", version="1")
async def reader(ctx: Context, _: Outputs) -> None:
    rows = (await ctx.agent("work", {}, Rows)).rows
    await ctx.agent("work", {"rows": rows, "text": text_of(ctx.path(rows))})


@program(name="clerk", version="1")
async def clerk(ctx: Context, it: Outputs) -> Outputs:
    async def read_rows() -> list[str]:
        await asyncio.sleep(0.001)
        return text_of(it["file"]).splitlines()

    rows = await ctx.local("rows", read_rows, list[str])
    try:
        missing = await ctx.local("missing", lambda: text_of(it["file"] + ".late"), str)
    except Failure:
        missing = None
    await ctx.approval("review", {"count": len(rows)})
    return {"last": rows[-1], "missing": missing}


programs = [journey, fickle, greeter("1"), greeter("2"), chains, race, guarded, typed, impatient, reader, clerk]
programs += [crowd, late, lossy]
retired = text_of(Path.home() / "retired") if (Path.home() / "retired").exists() else ""
listen([it for it in programs if f"{it.name}@{it.version}" != retired], read=sys.argv[1:])
