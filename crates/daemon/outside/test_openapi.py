"""schemathesis against the daemon's own OpenAPI document."""

import subprocess
import sys
from pathlib import Path


def test_no_request_gives_a_server_error_or_an_undocumented_reply(home, url):
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance,ignored_auth"
    command = [Path(sys.executable).parent / "schemathesis", "run", f"{url}/v1/openapi.json"]
    command += ["--header", f"Authorization: Bearer {home.run('token', '--owner')}"]
    command += ["--checks", checks, "--max-examples", "50", "--seed", "1"]
    done = subprocess.run(command, cwd=home.folder, capture_output=True, text=True, check=False)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
