"""A real PostgreSQL, an S3-compatible store and an MLflow server on both, all on loopback."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from drill.kit import MlflowServer, Project, Stuck, free_port, wait_for

BUCKET, KEY, SECRET, REGION = "er2net", "drill-key", "drill-secret", "us-east-1"


@dataclass(frozen=True)
class Services:
    database: str
    endpoint: str
    mlflow: MlflowServer

    def objects(self, prefix: str) -> list[str]:
        pages = _s3(self.endpoint).get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=prefix)
        return [item["Key"] for page in pages for item in page.get("Contents", [])]


def programs() -> tuple[Path, Path]:
    """PostgreSQL's folder of programs, and SeaweedFS."""
    initdb = shutil.which("initdb")
    if not initdb and shutil.which("pg_config"):
        folder = subprocess.run(["pg_config", "--bindir"], capture_output=True, text=True, timeout=60).stdout.strip()
        initdb = shutil.which("initdb", path=folder)
    weed = shutil.which("weed")
    if not (initdb and weed):
        missing = [name for name, found in (("postgresql", initdb), ("seaweedfs", weed)) if not found]
        raise Stuck(
            f"{' and '.join(missing)} not found. Run `micromamba create -p /tmp/services -c conda-forge "
            f"{' '.join(missing)}`, and put /tmp/services/bin on the PATH"
        )
    return Path(initdb).resolve().parent, Path(weed)


@contextmanager
def started(project: Project, folder: Path) -> Iterator[Services]:
    """From here on, the project's commands use them."""
    binaries, weed = programs()
    with _postgres(binaries, project.log) as database, _seaweedfs(weed, project, folder / "s3") as endpoint:
        mlflow = MlflowServer(project, database, f"s3://{BUCKET}/mlflow")
        try:
            mlflow.start()
            yield Services(database, endpoint, mlflow)
        finally:
            mlflow.kill()


@contextmanager
def _postgres(binaries: Path, log: Path) -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="er2net-postgres-") as folder, log.open("ab") as output:
        place: dict[str, Any] = {"cwd": folder, "stdout": output, "stderr": output}
        if os.geteuid() == 0:  # PostgreSQL refuses root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            place |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        (file := Path(folder, "password")).write_text(password := secrets.token_hex())
        file.chmod(0o644)
        login = ["--username=mlflow", "--auth=scram-sha-256", f"--pwfile={file}"]
        initdb: list[Any] = [binaries / "initdb", "data", *login, "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(initdb, check=True, timeout=300, **place)
        address = ["-h", "127.0.0.1", "-p", port := str(free_port())]
        server = subprocess.Popen([binaries / "postgres", "-D", "data", *address, "-k", ""], **place)
        try:
            ready: list[Any] = [binaries / "pg_isready", *address, "--username=mlflow", "--dbname=postgres"]
            wait_for("PostgreSQL", lambda: not subprocess.run(ready, timeout=60, **place).returncode, 120)
            yield f"postgresql+psycopg2://mlflow:{password}@127.0.0.1:{port}/postgres"
        finally:
            server.send_signal(signal.SIGINT)
            server.wait(120)


@contextmanager
def _seaweedfs(weed: Path, project: Project, folder: Path) -> Iterator[str]:
    folder.mkdir()
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    # SeaweedFS takes its one account from these too.
    project.env |= {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_SESSION_TOKEN": ""}
    project.env |= {"AWS_DEFAULT_REGION": REGION, "AWS_EC2_METADATA_DISABLED": "true", "no_proxy": "127.0.0.1"}
    project.env |= dict.fromkeys(["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "MLFLOW_S3_ENDPOINT_URL"], endpoint)
    options = ["-ip=127.0.0.1", "-master.telemetry=false", "-s3", "-s3.port.iceberg=0", f"-dir={folder}"]
    options += ["-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.preStopSeconds=0"]
    try:
        with project.running(weed, "server", *options, *(f"-{name}={port}" for name, port in ports.items())):
            wait_for("SeaweedFS", lambda: _make_bucket(endpoint), 120)
            yield endpoint
    finally:
        for port in ports.values():
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()


def _make_bucket(endpoint: str) -> bool:
    try:
        _s3(endpoint).create_bucket(Bucket=BUCKET)
    except BotoCoreError, ClientError:
        return False
    return True


def _s3(endpoint: str) -> Any:
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    config = Config(proxies={}, retries={"total_max_attempts": 1})
    return boto3.Session(KEY, SECRET, region_name=REGION).client("s3", endpoint_url=endpoint, config=config)
