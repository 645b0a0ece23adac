// A web worker that runs `tine.wasm`. The other half is the crate `tine-wasm`.

/** How often it reports its progress, and looks whether it should stop. */
const POLL_MS = 200;
const INTERNAL = 500;

/** @type {{ memory: WebAssembly.Memory, tine_answer: (name: number, body: number) => void }} */
let checker;
/** @type {Job} */
let job;

class Job {
  states = 0;
  /** @type {{ status: number, text: string } | null} */
  reply = null;
  #permit;
  #nextPoll = performance.now() + POLL_MS;
  #isStopped = false;

  /** @param {{ name: string, body: string, permit: string }} request */
  constructor({ name, body, permit }) {
    this.bytes = new TextEncoder().encode(name + body);
    this.#permit = permit;
  }

  /** @param {number} now */
  isStopped(now) {
    if (now >= this.#nextPoll && !this.#isStopped) {
      this.#nextPoll = now + POLL_MS;
      postMessage({ states: this.states });
      // Where no blob can be read, the page ends this worker instead.
      this.#isStopped = !canRead(this.#permit) && canRead(location.href);
    }
    return this.#isStopped;
  }
}

/** @param {string} address */
function canRead(address) {
  try {
    const request = new XMLHttpRequest();
    request.open("GET", address, false);
    request.send();
    return request.status === 200;
  } catch {
    return false;
  }
}

/**
 * Numbers from the module are signed, and its addresses go past 2 GiB.
 * @param {number} address
 * @param {number} length
 */
function memory(address, length) {
  return new Uint8Array(checker.memory.buffer, address >>> 0, length >>> 0);
}

const worker = {
  now: () => performance.now(),
  is_stopped: (/** @type {number} */ now) => job.isStopped(now),
  progress: (/** @type {number} */ states) => void (job.states = states),
  /** @type {(address: number, length: number) => void} */
  read_request: (address, length) => memory(address, length).set(job.bytes),
  /** @type {(status: number, address: number, length: number) => void} */
  write_reply: (status, address, length) => {
    job.reply = { status, text: new TextDecoder().decode(memory(address, length)) };
  },
};

onmessage = ({ data }) => {
  job = new Job(data);
  try {
    checker ??= /** @type {any} */ (new WebAssembly.Instance(data.module, { worker }).exports);
    checker.tine_answer(data.name.length, job.bytes.length - data.name.length);
  } catch (error) {
    // A panic has replied already. What is left is a lack of memory or of stack.
    const text = `unknown: this is too large for a browser, so try the installed tine (${error})`;
    job.reply ??= { status: INTERNAL, text };
  }
  postMessage({ ...job.reply, bytes: checker?.memory.buffer.byteLength });
};
