"""Compressed audio and the sound tracks of videos, through PyAV."""

from collections.abc import Iterator
from itertools import chain
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import numpy as np

from voxtrace.audio.convert import RATE, check_limits
from voxtrace.audio.decoders.base import CUT_SHORT, DAMAGED, Block, Decoder, Input, block_frames
from voxtrace.audio.decoders.clock import JITTER, Clock
from voxtrace.audio.decoders.mixer import Mixer
from voxtrace.audio.decoders.tracks import TrackChoice
from voxtrace.core.errors import AudioError

# Only formats that hold their own media are let in, so a playlist can't lead to another file or to the network.
TIMED = "mov,matroska,ogg,asf,flv,live_flv,mpegts,mpeg,nut,wtv"
COUNTED = (  # FFmpeg makes up their timestamps, so counting samples is the better clock
    "wav,w64,aiff,au,caf,nistsphere,voc,ircam,sox,flac,wv,ape,tta,tak,shn,dsf,mp3,aac,loas,ac3,eac3,dts,truehd,"
    "amr,gsm,dss,qcp,oma,mpc,mpc8,rm,avi,mxf,dv"
)
STATE_THEIR_LENGTH = {"mov", "matroska", "flv", "flac", "wv", "ape", "tta"}
BROADCAST = {"mpegts", "mpeg"}
CAN_JUMP = {"mov", "matroska", "ogg", "flac", "mp3", "aac"}  # a seek in these finds true timestamps
TAGS = (b"ID3", b"TAG", b"APETAGEX")
# After a longer gap that no stream runs on through, the clock was reset.
LONGEST_GAP_SECONDS, LONGEST_BROADCAST_GAP_SECONDS = 6 * 3600.0, 10.0
LENGTH_SLACK_SECONDS = 0.25


class FFmpeg(Decoder):
    def __init__(self, data: Input, choice: TrackChoice) -> None:
        import av

        self._data = data
        options = {"format_whitelist": f"{TIMED},{COUNTED}", "protocol_whitelist": "none"}
        if not data.seekable():
            options |= {"analyzeduration": "200000", "max_probe_packets": "8"}  # start before seconds have arrived
        hint = "audio" + PurePath(data.name).suffix.encode("ascii", "ignore").decode()
        file: Any = SimpleNamespace(name=hint, read=data.read, seek=data.seek, tell=data.tell, seekable=data.seekable)
        # A tag that is not UTF-8 is an error by default up to PyAV 18. Later versions escape it, and lack the option.
        lenient: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
        try:
            self._container: Any = av.open(file, "r", container_options=options, **lenient)
        except av.FFmpegError as error:
            raise AudioError(f"{data.name}: can't decode it: not a known audio or video format, or damaged") from error
        self._format = self._container.format.name.partition(",")[0]
        try:
            self._streams = choice.of(self._container, data.name)
        except AudioError:
            self.close()
            raise
        self._origin = (self._container.start_time or 0) / 1e6
        self._cut_short = self._jumped = False

    def duration(self) -> float | None:
        return self._container.duration / 1e6 if self._container.duration else None

    def jump(self, second: int) -> int:
        import av

        if self._format not in CAN_JUMP or second >= (self.duration() or 0):
            return 0
        try:
            self._container.seek(round((self._origin + second - 1) * 1e6))  # a decoder needs a run-up
        except av.FFmpegError:
            return 0
        self._origin += second
        self._jumped = self._data.quiet = True  # the run-up would pass for damage
        return second

    def delay(self) -> float:
        starts = [float(each.start_time * each.time_base) for each in self._streams if each.start_time is not None]
        return min(starts) - self._origin if starts and self._format in TIMED.split(",") else 0.0

    def close(self) -> None:
        self._container.close()

    def blocks(self) -> Iterator[Block]:
        if len(self._streams) == 1:
            yield from (block for _, block in self._blocks_by_track())
        else:
            check_limits(self._data.name, RATE, len(self._streams))
            yield from Mixer(self._data, len(self._streams)).mix(self._blocks_by_track())

    def _blocks_by_track(self) -> Iterator[tuple[int, Block]]:
        longest_gap = LONGEST_BROADCAST_GAP_SECONDS if self._format in BROADCAST else LONGEST_GAP_SECONDS
        clock = Clock(self._origin, longest_gap) if self._format in TIMED.split(",") else None
        since = self._origin if self._jumped else None
        tracks = [_Track(stream, clock, self._data, since) for stream in self._streams]
        numbers = {stream.index: number for number, stream in enumerate(self._streams)}
        for packet in self._packets():
            if (number := numbers.get(packet.stream_index)) is not None:
                yield from ((number, block) for block in tracks[number].decode(packet))
                if tracks[number].has_a_block():  # the others too, since one that has ended would never fill its own
                    yield from ((number, block) for number, track in enumerate(tracks) for block in track.drain())
            elif clock and packet.dts is not None and packet.stream.type in ("video", "audio"):
                tick = float(packet.time_base)
                clock.place(packet.stream_index, packet.dts * tick, (packet.duration or 0) * tick)
        for number, track in enumerate(tracks):
            yield from ((number, block) for block in chain(track.decode(None), track.drain()))
        self._report(any(track.decoded for track in tracks), any(track.damaged for track in tracks))

    def _report(self, decoded: bool, damaged: bool) -> None:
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
                    yield packet
        except av.FFmpegError:
            self._cut_short = True
        except IndexError:  # PyAV, at the very end, if a stream appeared after the header
            pass
        else:
            ends = [(end.pts + (end.duration or 0)) * end.time_base for end in last.values() if end.pts is not None]
            self._cut_short = bool(ends) and self._contradicts_header(float(max(ends)))

    def _contradicts_header(self, end: float) -> bool:
        # An MP3 that starts after 0 has a Xing header. Without one, its length is a guess from the bit rate.
        if not (self._format in STATE_THEIR_LENGTH or (self._format == "mp3" and self._origin > 0)):
            return False
        missing = (self.duration() or end) - end
        return missing > LENGTH_SLACK_SECONDS or (self._format == "flac" and missing < -LENGTH_SLACK_SECONDS)


class _Track:
    """Decodes one sound track and gathers its frames into blocks. Without a `clock`, its samples are counted.

    After a jump, it starts at the timestamp `since`.
    """

    def __init__(self, stream: Any, clock: Clock | None, data: Input, since: float | None) -> None:
        import av

        self._stream, self._clock, self._data, self._since = stream, clock, data, since
        self._new_queue, self._undecodable = av.AudioFifo, av.FFmpegError
        self._queue = self._new_queue()
        self._kind: tuple[int, str, str] | None = None
        self._block_frames = 1
        self._now, self._lost, self._last_stamp = 0.0, 0.0, -np.inf  # seconds
        self.decoded = self.damaged = False

    def decode(self, packet: Any) -> Iterator[Block]:
        """Queue a packet's frames; None flushes the decoder. A gap or a change of format ends a block early."""
        try:
            frames = self._stream.decode(packet)
        except self._undecodable:
            self._lost += float((packet.duration or 0) * self._stream.time_base) if packet else 0
            self.damaged |= packet is None or not bytes(packet).startswith(TAGS)
            return
        for frame in frames:
            if not (frame.samples and frame.sample_rate) or (gap := self._gap_before(frame)) is None:
                continue
            rate, channels = frame.sample_rate, frame.layout.nb_channels
            silence, kind = round(gap * rate), (rate, frame.format.name, frame.layout.name)
            if silence or kind != self._kind:
                yield from self.drain()
                check_limits(self._data.name, rate, channels)
                self._queue, self._kind, self._block_frames = self._new_queue(), kind, block_frames(rate, channels)
                for left in range(silence, 0, -self._block_frames):
                    yield np.zeros((min(left, self._block_frames), channels), np.float32), rate
            frame.pts = None  # or the queue would insist on unbroken timestamps
            self._queue.write(frame)
            self._now += (silence + frame.samples) / rate
            self._lost, self.decoded = 0.0, True

    def has_a_block(self) -> bool:
        return self._queue.samples >= self._block_frames or not self._data.seekable()

    def drain(self) -> Iterator[Block]:
        if (frame := self._queue.read()) is not None:
            samples = frame.to_ndarray()
            yield (samples.T if frame.format.is_planar else samples.reshape(frame.samples, -1)), frame.sample_rate

    def _gap_before(self, frame: Any) -> float | None:
        """The seconds of silence that a player would put before the frame, or None if it would drop the frame."""
        if self._since is not None and not self.decoded:
            return None if frame.time is None or frame.time < self._since else float(frame.time - self._since)
        if self._clock is None:
            return self._lost
        if (stamp := frame.time) is None:
            return 0.0
        late = self._clock.place(self._stream.index, stamp, frame.samples / frame.sample_rate) - self._now
        advances, self._last_stamp = stamp > self._last_stamp, stamp
        if late < -4 * JITTER and advances:  # the sound card ran faster than the clock
            return None
        return late if late > JITTER else 0.0
