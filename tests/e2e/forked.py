"""Run `adaicl` in a fork of a process that has imported the large libraries, to save 10 s a run.

Our own modules are still imported anew. The demo, Ray and wsgi tests start from nothing.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "sentence_transformers",
        "label_studio_sdk.client",
        "label_studio_sdk.types",
        "flask",
        "openpyxl",
        "pyarrow.parquet",
        "scipy.stats",
        "transformers.models.bert.modeling_bert",
        "transformers.models.t5.modeling_t5",
    ]
)


class Forked:
    """As much of `subprocess.Popen` as the tests use. The output is added to two files."""

    def __init__(self, arguments, environment, stdout, stderr):
        given = list(map(str, arguments)), os.environ | environment, stdout, stderr
        self._process = _CONTEXT.Process(target=_run, args=given)
        self._process.start()
        self.pid = self._process.pid
        self.terminate, self.kill = self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    returncode = property(poll)

    def wait(self, seconds=None):
        self._process.join(seconds)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("adaicl", seconds)
        return self.poll()


def _run(arguments, environment, stdout, stderr):
    import transformers

    transformers.logging.disable_progress_bar()  # we do that by a variable that is read on import
    os.environ.clear()
    os.environ.update(environment)
    for number, path in enumerate((stdout, stderr), 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    sys.argv = ["adaicl", *arguments]
    runpy.run_module("adaicl_backend.cli", run_name="__main__")
