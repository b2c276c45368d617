"""Cuts a program down, by removing only such parts as leave it valid MPI."""

import dataclasses
from collections.abc import Callable, Iterator

from script import Activity, Episode, Program


def smaller_episodes(episode: Episode) -> Iterator[tuple[Episode, ...]]:
    yield ()
    if episode.first.body and episode.second.body:
        yield (dataclasses.replace(episode, first=Activity()),)
        yield (dataclasses.replace(episode, second=Activity()),)


def smaller_programs(program: Program) -> Iterator[Program]:
    episodes = program.episodes
    for index, episode in enumerate(episodes):
        for rest in smaller_episodes(episode):
            yield dataclasses.replace(program, episodes=episodes[:index] + rest + episodes[index + 1:])
    if program.surveyed != (program.profile,):
        yield dataclasses.replace(program, surveyed=(program.profile,))


def shrink(program: Program, still_fails: Callable[[Program], bool]) -> Program:
    while smaller := next(filter(still_fails, smaller_programs(program)), None):
        program = smaller
    return program
