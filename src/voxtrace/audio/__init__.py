"""Files, streams and arrays → blocks of mono 16 kHz samples on the recording's own clock."""

from voxtrace.audio.command import Command
from voxtrace.audio.convert import RATE, Converter
from voxtrace.audio.folders import audio_files
from voxtrace.audio.recording import Audio, Recording, as_recording, read_spans

__all__ = ["RATE", "Audio", "Command", "Converter", "Recording", "as_recording", "audio_files", "read_spans"]
