import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import httpx2
import pytest
import soundfile
from samples import DEMO, clip, true_turns
from servers import TOKEN

from voxtrace.gallery.tables import GalleryFile, NewClip
from voxtrace.server import Service

JOHN, LINDA, CORI = (DEMO / f"clips/{name}.opus" for name in ("John", "Linda", "Cori"))
TALK, WORDS = DEMO / "conversation.opus", DEMO / "conversation.vtt"


def wav(samples):
    soundfile.write(content := io.BytesIO(), samples, 16000, format="WAV")
    return content.getvalue()


def test_the_json_is_the_command_lines(server, cli):
    shutil.copy(JOHN, ".")

    def printed(*command):
        return cli(*command, "--gallery", server.gallery, "--json").records

    archive = ("--archive", server.archive)
    assert [server.post("/identify", audio=JOHN).json()] == printed("identify", JOHN.name)
    assert [server.post("/verify", {"name": "Linda"}, audio=JOHN).json()] == printed("verify", "Linda", JOHN.name)
    assert [server.post("/compare", first=JOHN, second=JOHN).json()] == printed("compare", JOHN.name, JOHN.name)
    assert server.result(server.post("/track", {"end": 8}, audio=JOHN)).json() == printed(
        "track", JOHN.name, "--end", 8
    )
    assert server.get("/speakers") == printed("speakers", "list")
    assert server.get("/voices") == printed("voices", "list", *archive)
    home = {"recording": server.recording(TALK.name)}
    assert server.get("/search", name="John") == [hit | home for hit in printed("search", "John", *archive)]


def test_the_description_has_every_key_of_the_answers(server):
    description = server.http.get(f"{server.address}/openapi.json").json()

    def check(value, schema):
        for each in schema.get("anyOf", ()):
            if each.get("type") != "null" and value is not None:
                check(value, each)
        if "$ref" in schema:
            check(value, description["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
        elif "properties" in schema:
            assert set(schema.get("required", ())) <= value.keys() <= schema["properties"].keys()
            for key, item in value.items():
                check(item, schema["properties"][key])
        elif "items" in schema:
            for item in value:
                check(item, schema["items"])

    paths = ("status", "archive", "speakers", "recordings", "recordings/{id}", "voices")
    answers = {("get", path): server.get("/" + path.format(id=server.recording(TALK.name))) for path in paths}
    answers["get", "search"] = server.get("/search", name="John")
    answers["post", "identify"] = server.post("/identify", audio=CORI).json()
    answers["post", "verify"] = server.post("/verify", {"name": "John"}, audio=CORI).json()
    answers["post", "enroll"] = server.post("/enroll", {"name": "Cori"}, audio=CORI).json()
    server.http.delete("/speakers/Cori").raise_for_status()
    naming = server.http.post("/voices/John/name", json={"name": "Jack", "enroll": False})
    answers["post", "voices/{who}/name"] = naming.json()
    server.http.delete(f"/corrections/{naming.json()['id']}").raise_for_status()
    for (method, path), answer in answers.items():
        assert answer
        route = description["paths"][f"/v1/{path}"][method]
        check(answer, route["responses"]["200"]["content"]["application/json"]["schema"])


def test_voiceprints_that_are_made_at_the_start_show_their_progress(gallery):
    GalleryFile(gallery).add([NewClip("Cori", "a.wav", 1.5, "a", (clip("Cori")[:24000] * 30000).astype("int16"))])
    reports = []
    Service(gallery, starting=lambda *report: reports.append(report)).close()
    assert reports[-1] == ("Making voiceprints", 1, 1)


def test_label_names_a_transcript_and_leaves_nothing_behind(server):
    text = server.result(server.post("/label", {"format": "txt"}, audio=TALK, transcript=WORDS)).text
    assert "Linda: Good evening" in text and "John: That's right" in text
    assert not list(server.scratch.iterdir()) and not server.uploads()


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_the_example_in_the_docs(server, tmp_path):
    script = re.search(r"```sh\n(.*?)```", (Path(__file__).parents[2] / "docs/server.md").read_text("utf-8"), re.S)[1]
    for name in ("ada", "voicemail", "talk"):
        shutil.copy(CORI, tmp_path / f"{name}.wav")
    settings = {"VOXTRACE_URL": server.address, "VOXTRACE_TOKEN": TOKEN, "PATH": os.environ["PATH"]}
    printed = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=settings, capture_output=True, check=True).stdout
    server.http.delete("/speakers/Ada").raise_for_status()
    assert re.search(rb'"voicemail.wav", "speaker": "Ada".*"state": "done".*"talk.wav".*"speaker": "Ada"', printed)


def test_eight_clients_get_the_serial_answers(server):
    clips = [(f"{at}.wav", wav(clip(name)[at * 8000 :][:48000])) for at in range(4) for name in ("John", "Cori")]

    def identify(audio):
        return server.post("/identify", audio=audio).json()

    serial = list(map(identify, clips))
    with ThreadPoolExecutor(8) as clients:
        assert list(clients.map(identify, clips * 2)) == serial * 2
    assert {each["speaker"] for each in serial} == {"John", None}


def test_bad_input_is_refused_with_its_cause(server):
    junk, id = ("../notes.mp3", b"not audio"), server.recording(CORI.name)
    for answer, status, cause in [
        (server.post("/identify", audio=junk), 422, "notes.mp3: can't decode it"),
        (server.post("/identify", {"start": "nan"}, audio=JOHN), 422, "start: "),
        (server.post("/verify", {"name": "Jon"}, audio=JOHN), 404, "no speaker named 'Jon'; did you mean 'John'?"),
        (server.post("/enroll", {"name": "All"}, audio=TALK), 422, "conversation.opus: it holds several voices"),
        (server.post("/label", audio=JOHN, transcript=("a.json", b"{")), 422, "a.json"),
        (server.post("/recordings", audio=WORDS), 400, "conversation.vtt: it is a transcript"),
        (server.http.delete(f"/recordings/{id}"), 400, f"{CORI}: it was not uploaded"),
        (server.http.get(f"/recordings/{id}/transcript"), 404, "no transcript"),
        (server.http.get("/voices/voice-99"), 404, "the archive has no voice-99"),
        (server.http.delete("/corrections/7"), 404, "no correction 7"),
    ]:
        assert (answer.status_code, answer.json()["error"][: len(cause)]) == (status, cause)
    failed = server.outcome(server.post("/recordings", audio=junk))
    assert (failed["state"], failed["error"][:26]) == ("failed", "notes.mp3: can't decode it")
    assert server.http.get(f"/jobs/{failed['id']}/result").status_code == 409
    assert (server.uploads(), server.get("/archive")["failures"]) == ([], [])


def test_a_warning_comes_with_its_answer(server):
    answer = server.post("/identify", audio=("cut.wav", wav(clip("John"))[:200_000]))
    assert "cut.wav: it is cut short" in json.loads(answer.headers["Voxtrace-Warnings"])[0]
    assert "Voxtrace-Warnings" not in server.post("/identify", audio=JOHN).headers


def test_audio_comes_whole_in_ranges_and_in_parts(server):
    path = f"/recordings/{server.recording(CORI.name)}/audio"
    whole = server.http.get(path).content
    assert soundfile.read(io.BytesIO(whole))[0] == pytest.approx(clip("Cori"), abs=1e-4)
    for wanted, first, stop in [("0-1", 0, 2), ("20001-30000", 20001, 30001), ("-9", len(whole) - 9, len(whole))]:
        answer = server.http.get(path, headers={"Range": f"bytes={wanted}"})
        assert (answer.status_code, answer.headers["Content-Range"]) == (206, f"bytes {first}-{stop - 1}/{len(whole)}")
        assert len(answer.content) == stop - first
    assert server.http.get(path, headers={"Range": "bytes=20001-30000"}).content == whole[20001:30001]
    assert server.http.get(path, headers={"Range": f"bytes={len(whole)}-"}).status_code == 416
    assert len(server.http.get(path, params={"start": 3, "end": 5}).content) == 44 + 2 * 2 * 16000


def test_extracts_as_one_file_or_as_clips(server):
    def extract(**options):
        return io.BytesIO(server.result(server.http.post("/voices/Linda/extract", json=options)).content)

    turns = [turn for turn in true_turns() if turn.speaker == "Linda"]
    assert soundfile.info(extract(format="flac")).duration == pytest.approx(sum(t.duration for t in turns), rel=0.15)
    assert len(zipfile.ZipFile(extract(clips=True)).namelist()) == len(turns)
    assert not list(server.scratch.iterdir())


def test_a_speaker_with_an_awkward_name_is_enrolled_renamed_and_removed(server):
    name = "AC/DC? <b>#1 100%"
    assert server.post("/enroll", {"name": "Cori"}, audio=CORI).json()["added"] > 5
    server.http.patch("/speakers/Cori", json={"new_name": name}).raise_for_status()
    assert server.post("/identify", audio=CORI).json()["speaker"] == name
    assert server.get(f"/voices/{quote(name, safe='')}")["files"] == 2
    server.http.delete(f"/speakers/{quote(name, safe='')}").raise_for_status()
    assert [each["speaker"] for each in server.get("/speakers")] == ["John", "Linda"]


def test_a_kill_loses_no_upload_that_was_accepted(empty_server):
    server = empty_server
    assert (
        server.post("/recordings", audio=("C:\\up\\.a:b.opus", TALK.read_bytes()), transcript=WORDS).status_code == 202
    )
    server.kill()
    server.start(LINDA)
    server.settle()
    assert server.uploads() == ["_a_b.opus", "_a_b.vtt"]
    assert len(server.get(f"/recordings/{server.recording('_a_b.opus')}")["cues"]) >= 12
    assert len(server.get("/recordings")) == 2


def test_the_demo_serves_its_samples_under_a_fresh_token_and_cleans_up(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.delenv("VOXTRACE_TOKEN", raising=False)
    command = [sys.executable, "-m", "voxtrace", "demo", "--serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            address, token = demo.stdout.readline().split()[1].split("#token=")
            with httpx2.Client(
                base_url=f"{address}v1", headers={"Authorization": f"Bearer {token}"}, timeout=60
            ) as http:
                http.get(f"/jobs/{http.get('/status').json()['jobs'][0]['id']}?wait=60")
                assert {each["speaker"] for each in http.get("/voices").json()} == {"John", "Linda", None}
        finally:
            demo.terminate()
    assert not list(tmp_path.iterdir())
