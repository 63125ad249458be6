"""`botcanary import`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from monitor.authoring.draft import AuthoringError, Draft
from monitor.authoring.importers.fitting import Fitting
from monitor.authoring.importers.formats import Imported, name_apart, read_files
from monitor.authoring.importers.source import Speakers
from monitor.authoring.importers.stored import draft_of_play
from monitor.authoring.suite_file import Added, DuplicateNameError, append_cases
from monitor.authoring.target import check_variables, choose_bot, open_project
from monitor.authoring.yaml_text import case_yaml
from monitor.cli import authoring, common
from monitor.cli.authoring import tell
from monitor.config.problems import Problem
from monitor.project.project import Project
from monitor.records.plays import Play
from monitor.records.text import count, one_line

_PLAY_ID = re.compile(r"(botcanary-)?[0-9a-f]{16}")  # or its session id


def import_files(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="Files, folders or ids of stored conversations."),
    ],
    output: authoring.OutputOption = None,
    config: common.ConfigOption = common.DEFAULT_CONFIG,
    bot: authoring.BotOption = None,
    name: authoring.NameOption = None,
    var: authoring.VarOption = None,
    side_effects: authoring.SideEffectsOption = False,
    user_label: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="What the file calls the user.")
    ] = None,
    bot_label: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="What the file calls the bot.")
    ] = None,
) -> None:
    """Turn saved conversations and other tools' tests into cases. Sends nothing to the bot.

    Reads OpenAI messages (JSON, JSONL), Rasa trackers, "User: / Bot:" transcripts, CSV, stored
    conversations, Botium convos and Rasa end-to-end tests. Without -o, it prints the cases.
    """
    with authoring.stopping_on_bad_input():
        variables = authoring.read_variables(var)
        has_config = config != common.DEFAULT_CONFIG or config.exists()
        project = open_project(config) if has_config else None
        ids = [str(file) for file in files if _PLAY_ID.fullmatch(str(file)) and not file.exists()]
        plays = [_stored(project, play_id) for play_id in ids]
        speakers = Speakers(user_label or (), bot_label or ())
        imported = read_files([file for file in files if str(file) not in ids], speakers)
        imported += [Imported(Path(play.id), [draft_of_play(play)]) for play in plays]
        if project:
            bot = choose_bot(project, bot or (plays[0].bot if plays else None), output)
            check_variables(project, bot, variables, output)

        drafts = [draft for each in imported for draft in each.drafts]
        cases = [draft for draft in drafts if draft.turns]
        name_apart(cases, name)
        Fitting(project, bot).fit(cases)
        for case in cases:
            case.vars = variables
            case.side_effects |= side_effects
        if not cases:
            _list_notes(imported)
            raise AuthoringError("nothing was imported: there is no user message to send")
        added = _write(drafts, output, project, bot)

    _list_notes(imported)
    turns = [turn for case in cases for turn in case.turns]
    where = f" into {output}" if output else ""
    tell(f"Imported {count(len(cases), 'case')} with {count(len(turns), 'turn')}{where}.", "green")
    if bare := sum(not any(turn.has_conditions for turn in case.turns) for case in cases):
        tell(
            f"{count(bare, 'case')} without any condition will pass whatever the bot answers. "
            "The bot's wording is kept only as comments: add conditions on what matters."
        )
    authoring.point_out(added, output, project)


def _stored(project: Project | None, play_id: str) -> Play:
    from monitor.cli.stored import opened_store  # SQLAlchemy is slow to import
    from monitor.store import runs

    if project is None:
        raise AuthoringError(f"to find the conversation {play_id}, name your monitor.yaml with -c")
    with opened_store(project.settings) as store, store.reading() as db:
        play = runs.play(db, play_id.removeprefix("botcanary-"))
    if play is None:
        raise AuthoringError(f"{play_id} is no file, and no conversation with this id is stored")
    return play


def _write(
    drafts: list[Draft], output: Path | None, project: Project | None, bot: str | None
) -> Added:
    if output is None:
        text = "cases:\n" + "\n".join(map(case_yaml, drafts))
        typer.echo(text, nl=False)
        return Added(1, text)
    try:
        return append_cases(output, drafts, project, bot)
    except DuplicateNameError as error:
        raise AuthoringError(f"{error}; if this is another, give it a --name") from None


def _list_notes(imported: list[Imported]) -> None:
    lines = [
        str(Problem(note.path or each.path, note.line, one_line(str(note), 240)))
        for each in imported
        for draft in each.drafts
        for note in draft.all_notes()
        if note.why or note.is_doubt
    ]
    if lines:
        tell("\n".join(dict.fromkeys(lines)) + "\n")
