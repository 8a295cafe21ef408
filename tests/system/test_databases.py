import subprocess

from support.paths import BUILD


def test_the_store_on_postgres(postgres):
    run = subprocess.run([BUILD / "tests" / "test_store", postgres.new_database()],
                         capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stdout + run.stderr
