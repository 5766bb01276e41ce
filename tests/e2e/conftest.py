import shutil
from contextlib import ExitStack

import pytest
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from adaicl_backend.cli import processes
from benchmarks.team import signed_up
from tests.e2e.driver import (
    EMAIL,
    ONE_EXAMPLE,
    PASSWORD,
    Backend,
    LabelStudio,
    Project,
    User,
    program,
)


@pytest.fixture(scope="session")
def new_install(tmp_path_factory, worker_id):
    """A Label Studio's data after its first start, which takes a minute: the workers share one."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "new-install"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            LabelStudio(folder).start().stop()
    return folder


@pytest.fixture(scope="session")
def label_studio(tmp_path_factory, new_install):
    folder = shutil.copytree(new_install, tmp_path_factory.mktemp("label-studio") / "data")
    server = LabelStudio(folder).start()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def owner(label_studio):
    with processes.signed_in(label_studio.url, EMAIL, PASSWORD) as session:
        yield User(session)


@pytest.fixture(scope="session")
def team(label_studio):
    """Five more annotators."""
    emails = (f"annotator{number}@example.com" for number in range(5))
    with ExitStack() as stack:
        sessions = (signed_up(label_studio.url, email, PASSWORD) for email in emails)
        yield [User(stack.enter_context(session)) for session in sessions]


@pytest.fixture(scope="session")
def access(label_studio, owner):
    token = processes.new_token(owner.session)
    return {"LABEL_STUDIO_URL": label_studio.url, "LABEL_STUDIO_API_KEY": token}


@pytest.fixture(scope="session")
def backend(tmp_path_factory, access):
    """One process that the tests' projects share."""
    backend = Backend(tmp_path_factory.mktemp("backend"), access).start()
    yield backend
    backend.stop()


@pytest.fixture
def own_backend(tmp_path, access):
    """A backend, not yet started, for a test that stops it or sets it up wrongly."""
    backend = Backend(tmp_path, access | ONE_EXAMPLE)
    yield backend
    backend.stop()


@pytest.fixture
def new_project(owner):
    made = []

    def make(tasks=30, **settings):
        made.append(Project(owner, tasks, **settings))
        return made[-1]

    yield make
    for project in made:
        owner.session.delete(project.route)  # unless the test has


@pytest.fixture(scope="session")
def browser():
    chromium = program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        # Label Studio's pages also ask other hosts for fonts and tips.
        only_loopback = (
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        )
        expect.set_options(timeout=60_000)
        yield playwright.chromium.launch(executable_path=chromium, args=[only_loopback])


@pytest.fixture(scope="session")
def signed_in_page(label_studio, browser):
    page = browser.new_page(base_url=label_studio.url)
    page.set_default_timeout(60_000)
    page.goto("/user/login/")
    page.fill("#email", EMAIL)
    page.fill("#password", PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url(lambda url: "login" not in url)
    return page


@pytest.fixture
def page(signed_in_page):
    yield signed_in_page
    signed_in_page.goto("about:blank")  # an open Data Manager would go on polling
