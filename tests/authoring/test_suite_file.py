from concurrent.futures import ThreadPoolExecutor

import pytest

from monitor.authoring.draft import AuthoringError, Draft, DraftTurn
from monitor.authoring.suite_file import DuplicateNameError, ReadOnlyError, append_cases
from monitor.config.document import Document
from monitor.project.loader import load_project
from tests.support.projects import http_bot, write_project

OLD = "cases:\n  - name: old  # first\n    turns: [{user: hi}]\n"
NEW = "  - name: new\n    turns:\n      - user: Grüß dich\n"


def draft(name="new", *conditions):
    return Draft(name, [DraftTurn("Grüß dich", list(conditions))])


@pytest.fixture
def path(tmp_path):
    (tmp_path / "suite.yaml").write_text(OLD)
    return tmp_path / "suite.yaml"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (OLD, f"{OLD}\n{NEW}"),
        (OLD.rstrip(), f"{OLD}\n{NEW}"),
        (
            f"{OLD}    # its own\n\n# why\ntags: a\n",
            f"{OLD}    # its own\n\n{NEW}\n# why\ntags: a\n",
        ),
        (f"---\n{OLD}...\n", f"---\n{OLD}\n{NEW}...\n"),
        (f"{OLD}---\n", f"{OLD}\n{NEW}---\n"),
        ("cases: []  # none yet\n", f"cases:  # none yet\n{NEW}"),
        ("cases:\ntags: a\n", f"cases:\n{NEW}tags: a\n"),
        ("tags: a\n", f"tags: a\ncases:\n{NEW}"),
        ("# to do\n", f"# to do\ncases:\n{NEW}"),
        ("", f"cases:\n{NEW}"),
        (
            "cases:\n- {name: a, turns: [{user: b}]}\n",
            "cases:\n- {name: a, turns: [{user: b}]}\n\n"
            "- name: new\n  turns:\n    - user: Grüß dich\n",
        ),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_the_case_is_added(path, before, after, encoding):
    newline = "\r\n" if encoding != "utf-8" and "\n" in before else "\n"
    path.write_text(before, encoding, newline=newline)
    append_cases(path, [draft()])
    assert path.read_bytes() == after.replace("\n", newline).encode(encoding)


def test_link_and_permissions_are_kept(path):
    path.chmod(0o640)
    link = path.with_name("link.yaml")
    link.symlink_to(path.name)

    append_cases(link, [draft()])

    assert link.is_symlink()
    assert path.read_text().endswith(NEW)
    assert path.stat().st_mode & 0o777 == 0o640
    assert sorted(path.parent.iterdir()) == [link, path]


def test_a_read_only_file_is_reported_as_such(path):
    path.chmod(0o444)
    with pytest.raises(ReadOnlyError):
        append_cases(path, [draft()])


def test_a_duplicate_name_is_refused(path):
    with pytest.raises(DuplicateNameError, match="`old`"):
        append_cases(path, [draft(), draft("old")])
    assert path.read_text() == OLD


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cases: [{name: a, turns: [{user: b}]}]\n", "without brackets"),
        ("cases:\n  - a: b: c\n", "suite.yaml:2: not valid YAML"),
        ("- a\n", "not a suite"),
        ("bots: {}\n", "unknown key `bots`"),
    ],
)
def test_a_file_that_cannot_take_a_case_stays_as_it_is(path, content, message):
    path.write_text(content)
    with pytest.raises(AuthoringError, match=message):
        append_cases(path, [draft()])
    assert path.read_text() == content


def test_the_result_is_checked_against_the_project(tmp_path):
    config = http_bot("http://127.0.0.1:1")
    config += config.removeprefix("bots:\n").replace("support", "sales")
    project = load_project(write_project(tmp_path, config, one=f"name: two\nbot: sales\n{OLD}"))
    one, two = tmp_path / "suites/one.yaml", tmp_path / "suites/two.yaml"

    with pytest.raises(AuthoringError, match="does not expose `flow`"):
        append_cases(one, [draft("new", {"flow": "a"})], project, "sales")
    with pytest.raises(AuthoringError, match="for `sales`, not for `support`"):
        append_cases(one, [draft()], project, "support")
    with pytest.raises(AuthoringError, match="is called `two` too"):
        append_cases(two, [draft()], project, "sales")
    append_cases(two, [draft()], project, "support")

    assert two.read_text() == f"bot: support\ncases:\n{NEW}"


def test_saves_at_the_same_time_are_all_kept(path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: append_cases(path, [draft(f"case {n}")]), range(16)))
    assert len(Document(path).value["cases"]) == 17
