// Evaluated in listen.html. Gives an object whose take() waits for Opus packets of one tab.
async (targetId) => {
  const MAX_PACKETS = 50;
  const QUIET_MICROSECONDS = 2e6;

  const { tabId } = (await chrome.debugger.getTargets()).find(({ id }) => id === targetId);
  const id = await chrome.tabCapture.getMediaStreamId({ targetTabId: tabId });
  const media = await navigator.mediaDevices.getUserMedia({
    audio: { mandatory: { chromeMediaSource: "tab", chromeMediaSourceId: id } },
  });
  const [track] = media.getAudioTracks();

  const packets = [];
  let arrived = () => {};
  const encoder = new AudioEncoder({
    error: console.error,
    output(chunk) {
      const bytes = new Uint8Array(chunk.byteLength);
      chunk.copyTo(bytes);
      // A slow reader loses the oldest sound.
      if (packets.push([chunk.timestamp, btoa(String.fromCharCode(...bytes))]) > MAX_PACKETS) {
        packets.shift();
      }
      arrived();
    },
  });

  const isAudible = (data) => {
    const samples = new Float32Array(data.numberOfFrames);
    return Array.from({ length: data.numberOfChannels }).some((_, planeIndex) => {
      data.copyTo(samples, { planeIndex, format: "f32-planar" });
      return samples.some(Boolean);
    });
  };

  let heardAt = -Infinity;
  const write = (data) => {
    if (isAudible(data)) heardAt = data.timestamp;
    if (data.timestamp - heardAt < QUIET_MICROSECONDS) {
      if (encoder.state === "unconfigured") {
        // Whatever the rate of its input, Opus makes packets that decode at 48 kHz.
        const { sampleRate, numberOfChannels } = data;
        encoder.configure({ codec: "opus", sampleRate, numberOfChannels, opus: { frameDuration: 20_000 } });
      }
      encoder.encode(data);
    } else if (encoder.state === "configured") {
      // So that the timestamps jump over the silence.
      encoder.reset();
    }
    data.close();
  };
  new MediaStreamTrackProcessor({ track }).readable.pipeTo(new WritableStream({ write }));

  return {
    async take() {
      if (!packets.length) await new Promise((resolve) => (arrived = resolve));
      return packets.splice(0);
    },
  };
}
