import os
import subprocess
import sys


def test_onnxruntime_keeps_no_record_to_send(tmp_path):
    plain = {
        key: value for key, value in os.environ.items() if not key.startswith(("ORT_", "XDG_"))
    }
    code = "import adaicl_core, onnxruntime; onnxruntime.SessionOptions()"
    subprocess.run([sys.executable, "-c", code], env=plain | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))
