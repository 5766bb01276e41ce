import subprocess
import sys
from pathlib import Path


def main():
    """`label-studio-ml start FOLDER FLAGS`."""
    _, _, folder, *flags = sys.argv
    subprocess.run([sys.executable, Path(folder, "_wsgi.py"), *flags])
