"""How much faster tracking with a network is than passing the audio through it once.

    python -m benchmarks.cascade GALLERY AUDIO...

The gallery's model must be a network. Both times are CPU seconds on one thread. Tracking's includes loading the model
and decoding; the plain pass's includes neither.
"""

import argparse
import json
import time

import numpy as np
from threadpoolctl import threadpool_limits

from voxtrace import Recognizer, Recording, Workers
from voxtrace.audio import RATE
from voxtrace.features.frames import Frames
from voxtrace.features.speech import Speech, sample_pieces


def plain_speed(encoder, files, most_seconds):
    """A network's cost doesn't depend on what it hears, so the start of the audio gives its speed on all of it."""
    seconds = spent = 0.0
    for samples in (piece for file in files for piece in sample_pieces(Recording(file).blocks())):
        frames = Frames.of(samples)
        start = time.process_time()
        encoder.listen(Speech(frames, np.ones(len(frames), bool)))
        seconds, spent = seconds + len(samples) / RATE, spent + time.process_time() - start
        if seconds >= most_seconds:
            break
    return seconds / spent


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gallery")
    parser.add_argument("audio", nargs="+")
    parser.add_argument("--plain-seconds", type=float, default=600, help="how much audio the plain pass hears")
    given = parser.parse_args()
    with threadpool_limits(1):
        start = time.process_time()
        recognizer = Recognizer(given.gallery, workers=Workers(1))
        seconds = sum(recognizer.track(file).duration for file in given.audio)
        tracking = seconds / (time.process_time() - start)
        plain = plain_speed(recognizer.space.encoder, given.audio, given.plain_seconds)
    figures = {"seconds": seconds, "tracking": tracking, "plain": plain, "ratio": tracking / plain}
    print(json.dumps({name: round(value, 1) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
