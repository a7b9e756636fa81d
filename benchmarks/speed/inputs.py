"""The benchmark's inputs, each made when it is first needed and then kept in the cache."""

import shutil
import sys
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.corpus import write_shows
from voxtrace import Failure, Gallery, Recognizer, Recording
from voxtrace.audio import RATE
from voxtrace.audio.folders import audio_files
from voxtrace.features.cepstra import FrontEnd
from voxtrace.features.speech import speech_pieces
from voxtrace.gmm import em
from voxtrace.gmm.mixture import Mixture
from voxtrace.gmm.statistics import Statistics
from voxtrace.training.channels import at_speed

FRONT_END = FrontEnd(cepstra=19, derivatives=2, energy=True)  # 60 values
COMPONENTS, MODELS, RELEVANCE = 512, 250, 16
UTTERANCE, UTTERANCES = 3000, 20
ENROLLED, SMALL_FILES, TRIAL_SIDES = 279, 5000, 1000
LONG_HOURS = 3


@dataclass(frozen=True)
class Spoken:
    show: str
    start: float
    end: float
    speaker: str


@dataclass(frozen=True)
class Inputs:
    train: Path
    speech: Path
    cache: Path
    model: str
    """CAM++."""

    @cached_property
    def broadcasts(self):
        return self._made("broadcasts", partial(write_shows, self.speech))

    @cached_property
    def shows(self):
        return sorted((self.broadcasts / "shows").glob("*.wav"))

    @cached_property
    def reference(self):
        lines = map(str.split, (self.broadcasts / "shows.rttm").read_text(encoding="utf-8").splitlines())
        return [Spoken(each[1], float(each[3]), float(each[3]) + float(each[4]), each[7]) for each in lines]

    @cached_property
    def known(self):
        """The folders of those speakers of the shows who are enrolled, by name."""
        return {folder.name: folder for folder in _folders(self.broadcasts / "gallery")}

    @cached_property
    def arrays(self):
        """`frames` (utterances, T, D), a mixture, the `offsets` of some speakers, and a `test` of the first."""
        return self._made("arrays.npz", self._make_arrays)

    @cached_property
    def mixture(self):
        with np.load(self.arrays) as arrays:
            return Mixture(arrays["weights"], arrays["means"], arrays["deviations"])

    def array(self, name):
        with np.load(self.arrays) as arrays:
            return arrays[name]

    @cached_property
    def gallery(self):
        def make(path):
            others = _folders(self.train)[: ENROLLED - len(self.known)]
            _enrol(path, {folder.name: list(audio_files(folder)) for folder in (*self.known.values(), *others)})

        return _with_voiceprints(self._made("gallery.db", make))

    @cached_property
    def large_gallery(self):
        """Each small file stands for a speaker."""
        speakers = {file.stem: [file] for file in self.small_files}
        return _with_voiceprints(self._made("large.db", lambda path: _enrol(path, speakers)))

    def small_gallery(self, model):
        """Only the shows' own speakers, with voiceprints for this model."""
        speakers = {name: list(audio_files(folder)) for name, folder in self.known.items()}
        return _with_voiceprints(self._made("small.db", lambda path: _enrol(path, speakers)), model)

    def clip(self, seconds):
        """An enrolled speaker's name, and a WAV file from one of their turns."""
        return self._long_turns[0].speaker, self._cut(self._long_turns[0], seconds)

    def other_clips(self, seconds):
        """From another turn of that speaker, and from someone else."""
        first, *rest = self._long_turns
        same = next(turn for turn in rest if turn.speaker == first.speaker)
        return self._cut(same, seconds), self._cut(
            next(turn for turn in rest if turn.speaker != first.speaker), seconds
        )

    @cached_property
    def _long_turns(self):
        turns = [turn for turn in self.reference if turn.speaker in self.known and turn.end - turn.start > 11]
        counts = Counter(turn.speaker for turn in turns)
        return sorted(turns, key=lambda turn: -counts[turn.speaker])

    def _cut(self, turn, seconds):
        span = Recording(self.broadcasts / "shows" / f"{turn.show}.wav", start=turn.start, end=turn.start + seconds)
        name = f"clip-{turn.show}-{turn.start:.0f}-{seconds}.wav"
        return self._made(name, lambda path: soundfile.write(path, span.read(), RATE))

    @cached_property
    def small_folder(self):
        """FLAC files of 2 to 4 s, named <speaker>_<number>."""
        return self._made("small", self._make_small)

    @cached_property
    def small_files(self):
        return sorted(self.small_folder.iterdir())

    @cached_property
    def trials(self):
        """Every pair from two sets of small files, with its label."""

        def make(path):
            chosen = self.small_files[:: SMALL_FILES // (2 * TRIAL_SIDES)][: 2 * TRIAL_SIDES]
            sides = [[(file.name, speaker_of(file)) for file in chosen[at::2]] for at in (0, 1)]
            lines = (f"{a} {b} {'target' if x == y else 'nontarget'}\n" for a, x in sides[0] for b, y in sides[1])
            path.write_text("".join(lines), encoding="utf-8")

        return self._made("million.trials", make)

    @cached_property
    def long_mp3(self):
        """The first show over and over, as 44.1 kHz stereo at 128 kbit/s."""
        return self._made("long.mp3", self._make_mp3)

    def long_wav(self, speeds):
        """All the shows end to end, once at each speed. Another speed makes other voices."""

        def make(path):
            with soundfile.SoundFile(path, "w", RATE, 1) as sound:
                for speed, show in product(speeds, self.shows):
                    sound.write(at_speed(Recording(show).read(), speed))

        return self._made(f"long-{len(speeds)}.wav", make)

    def corpus(self, speakers):
        def make(path):
            for folder in _folders(self.train)[:speakers]:
                shutil.copytree(folder, path / folder.name, copy_function=shutil.copyfile)

        return self._made(f"corpus-{speakers}", make)

    @contextmanager
    def scratch(self):
        folder = self.cache / "scratch"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        yield folder
        shutil.rmtree(folder)

    def _made(self, name, make):
        return made(self.cache, name, make)

    def _make_arrays(self, path):
        clips = sorted((list(audio_files(folder)) for folder in _folders(self.train)[:MODELS]), key=len, reverse=True)
        speakers, test = [_features(own[:1]) for own in clips], _features(clips[0][1:])[:UTTERANCE]
        pooled = np.concatenate([frames[:400] for frames in speakers])
        mixture = em.fit(lambda model: em.Accumulator.of(pooled, model), FRONT_END.dimensions, COMPONENTS, 4, seed=0)
        offsets = [Statistics.of(frames, mixture).adapted(RELEVANCE) for frames in speakers]
        frames = _features(self.shows[:2])[: UTTERANCES * UTTERANCE].reshape(UTTERANCES, UTTERANCE, -1)
        parameters = {name: getattr(mixture, name) for name in ("weights", "means", "deviations")}
        np.savez(path, frames=frames, test=test, offsets=offsets, **parameters)

    def _make_small(self, path):
        path.mkdir()
        shows, rng = {show.stem: Recording(show).read() for show in self.shows}, np.random.default_rng(0)
        turns = [turn for turn in self.reference if turn.end - turn.start > 5]
        for number, turn in enumerate(islice(cycle(turns), SMALL_FILES)):
            seconds = rng.uniform(2, 4)
            start = rng.uniform(turn.start, turn.end - seconds)
            samples = shows[turn.show][round(start * RATE) : round((start + seconds) * RATE)]
            soundfile.write(path / f"{turn.speaker}_{number}.flac", samples, RATE)

    def _make_mp3(self, path):
        import av

        samples = soxr.resample(np.resize(Recording(self.shows[0]).read(), 600 * RATE), RATE, 44100)
        frame = av.AudioFrame.from_ndarray(np.stack([samples, 0.7 * samples]), "fltp", "stereo")
        codec = av.CodecContext.create("libmp3lame", "w")
        codec.sample_rate = frame.sample_rate = 44100
        codec.layout, codec.format, codec.bit_rate = "stereo", "fltp", 128_000
        ten_minutes = b"".join(map(bytes, [*codec.encode(frame), *codec.encode(None)]))
        path.write_bytes(ten_minutes * 6 * LONG_HOURS)


def made(cache, name, make):
    """The path of something in the cache, which `make` writes if it is not there."""
    if not (path := cache / name).exists():
        print(f"Making {path}", file=sys.stderr)
        shutil.rmtree(unfinished := cache / f"unfinished-{name}", ignore_errors=True)
        unfinished.mkdir(parents=True)
        make(unfinished / name)
        (unfinished / name).rename(path)
        shutil.rmtree(unfinished)
    return path


def speaker_of(small_file):
    return Path(small_file).stem.rpartition("_")[0]


def _folders(root):
    return sorted(folder for folder in root.iterdir() if folder.is_dir())


def _features(files):
    return np.concatenate([FRONT_END(piece) for file in files for piece in speech_pieces(Recording(file).blocks())])


def _enrol(path, speakers):
    root = path.with_name("speakers")
    for name, files in speakers.items():
        (root / name).mkdir(parents=True)
        for number, file in enumerate(files):
            (root / name / f"{number}{Path(file).suffix}").symlink_to(Path(file).resolve())
    for result in Gallery(path, fast=True).enroll_folders(root, one_voice=True, force=True):
        if isinstance(result, Failure):
            print(result.error, file=sys.stderr)


def _with_voiceprints(gallery, model=None):
    """If the model has changed, they are made again here and not while the clock runs."""
    Recognizer(gallery, model=model, fast=model is None).setup()
    return gallery
