"""Compressed audio and the sound tracks of videos, through PyAV."""

from collections.abc import Iterator
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import numpy as np

from voxtrace.audio.convert import check_limits
from voxtrace.audio.decoders.base import CUT_SHORT, DAMAGED, Block, Decoder, Input, block_frames
from voxtrace.errors import AudioError

# Only formats that hold their own media are let in, so a playlist can't lead to another file or to the network.
TIMED = "mov,matroska,ogg,asf,flv,live_flv,mpegts,mpeg,nut,wtv"
COUNTED = (  # FFmpeg makes up their timestamps, so counting samples is the better clock
    "wav,w64,aiff,au,caf,nistsphere,voc,ircam,sox,flac,wv,ape,tta,tak,shn,dsf,mp3,aac,loas,ac3,eac3,dts,truehd,"
    "amr,gsm,dss,qcp,oma,mpc,mpc8,rm,avi,mxf,dv"
)
STATE_THEIR_LENGTH = {"mov", "matroska", "flv", "flac", "wv", "ape", "tta"}
BROADCAST = {"mpegts", "mpeg"}
TAGS = (b"ID3", b"TAG", b"APETAGEX")
JITTER = 0.05  # seconds that a timestamp may stray from the count of samples
LONGEST_GAP, LONGEST_BROADCAST_GAP = 6 * 3600.0, 10.0  # beyond these, the clock was reset
LENGTH_SLACK = 0.25


class FFmpeg(Decoder):
    def __init__(self, data: Input) -> None:
        import av

        self._data = data
        options = {"format_whitelist": f"{TIMED},{COUNTED}", "protocol_whitelist": "none"}
        if not data.seekable():
            options |= {"analyzeduration": "200000", "max_probe_packets": "8"}  # start before seconds have arrived
        hint = "audio" + PurePath(data.name).suffix.encode("ascii", "ignore").decode()
        file: Any = SimpleNamespace(name=hint, read=data.read, seek=data.seek, tell=data.tell, seekable=data.seekable)
        try:
            self._container: Any = av.open(file, "r", container_options=options, metadata_errors="ignore")
        except av.FFmpegError as error:
            raise AudioError(f"{data.name}: can't decode it: not a known audio or video format, or damaged") from error
        self._format = self._container.format.name.partition(",")[0]
        tracks = [track for track in self._container.streams.audio if track.codec_context]
        if not tracks:
            cause = "its sound is in an unknown encoding" if self._container.streams.audio else "it has no sound track"
            self.close()
            raise AudioError(f"{data.name}: {cause}")
        self._track = max(tracks, key=lambda track: bool(track.disposition & av.stream.Disposition.default))
        self._origin = (self._container.start_time or 0) / 1e6
        self._cut_short = False

    def duration(self) -> float | None:
        return self._container.duration / 1e6 if self._container.duration else None

    def close(self) -> None:
        self._container.close()

    def blocks(self) -> Iterator[Block]:
        import av

        queue, kind = av.AudioFifo(), None
        for gap, frame in self._on_the_clock():
            previous, kind = kind, (frame.sample_rate, frame.format.name, frame.layout.name)
            if gap or kind != previous:
                yield from _drain(queue)
                rate, channels = frame.sample_rate, frame.layout.nb_channels
                check_limits(self._data.name, rate, channels)
                queue, full = av.AudioFifo(), block_frames(rate, channels)
                for left in range(gap, 0, -full):
                    yield np.zeros((min(left, full), channels), np.float32), rate
            frame.pts = None  # or the queue would insist on unbroken timestamps
            queue.write(frame)
            if queue.samples >= full or not self._data.seekable():
                yield from _drain(queue)
        yield from _drain(queue)

    def _on_the_clock(self) -> Iterator[tuple[int, Any]]:
        """Each frame, with the number of silent samples that a player would put before it."""
        timed = self._format in TIMED.split(",")
        longest = LONGEST_BROADCAST_GAP if self._format in BROADCAST else LONGEST_GAP
        origin, now, last_stamp = self._origin, 0.0, -np.inf
        for lost, frame in self._frames():
            gap = 0.0 if timed else lost
            if timed and (stamp := frame.time) is not None:
                late = stamp - origin - now
                if stamp < last_stamp - JITTER or abs(late) > longest:  # a joint: the clock starts again
                    origin = stamp - now
                elif late > JITTER:
                    gap = late
                elif late < -4 * JITTER and stamp > last_stamp:  # the sound card ran faster than the clock
                    last_stamp = stamp
                    continue
                last_stamp = stamp
            silence = round(gap * frame.sample_rate)
            now += (silence + frame.samples) / frame.sample_rate
            yield silence, frame

    def _frames(self) -> Iterator[tuple[float, Any]]:
        """Each frame that can be decoded, with the seconds lost to damage just before it."""
        import av

        lost, damaged, decoded = 0.0, False, False
        for packet in self._packets():
            try:
                frames = self._track.decode(packet)
            except av.FFmpegError:
                lost += float((packet.duration or 0) * self._track.time_base) if packet else 0
                damaged |= packet is None or not bytes(packet).startswith(TAGS)
                continue
            for frame in frames:
                if frame.samples and frame.sample_rate:
                    yield lost, frame
                    lost, decoded = 0.0, True
        if not decoded and not self._data.seekable() and self._format == "mov":
            raise AudioError(f"{self._data.name}: this MP4 has its index at the end, so it can't be read from a pipe")
        if (damaged or self._cut_short) and not decoded:
            raise AudioError(f"{self._data.name}: can't decode it: its sound is missing, damaged or encrypted")
        if self._cut_short and decoded:
            self._data.warn(CUT_SHORT)
        elif damaged:
            self._data.warn(DAMAGED)

    def _packets(self) -> Iterator[Any]:
        import av

        last: dict[int, Any] = {}
        try:
            for packet in self._container.demux():
                if packet.size:
                    last[packet.stream_index] = packet
                    if packet.stream_index == self._track.index:
                        yield packet
        except av.FFmpegError:
            self._cut_short = True
        except IndexError:  # PyAV, at the very end, if a stream appeared after the header
            pass
        else:
            ends = [(end.pts + (end.duration or 0)) * end.time_base for end in last.values() if end.pts is not None]
            self._cut_short = bool(ends) and self._contradicts_header(float(max(ends)))
        yield None  # flushes the decoder

    def _contradicts_header(self, end: float) -> bool:
        # An MP3 that starts after 0 has a Xing header. Without one, its length is a guess from the bit rate.
        if not (self._format in STATE_THEIR_LENGTH or (self._format == "mp3" and self._origin > 0)):
            return False
        missing = (self.duration() or end) - end
        return missing > LENGTH_SLACK or (self._format == "flac" and missing < -LENGTH_SLACK)


def _drain(queue: Any) -> Iterator[Block]:
    if (frame := queue.read()) is not None:
        samples = frame.to_ndarray()
        yield (samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)), frame.sample_rate
