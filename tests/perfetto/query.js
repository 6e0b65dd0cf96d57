// query.js ENGINE_FOLDER TRACE SQL...: runs Perfetto's trace processor, as built for its web UI,
// and prints one line for each query. A query must give a single string.
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const [folder, trace, ...queries] = process.argv.slice(2);
const APPEND = 1, FINALIZE = 2, QUERY = 3;

function varint(value) {
  const bytes = [];
  for (; value >= 128; value = Math.floor(value / 128)) bytes.push(value % 128 | 128);
  return Buffer.from([...bytes, value]);
}

const counted = (field, bytes) => Buffer.concat([varint(field * 8 + 2), varint(bytes.length), bytes]);

// The length-delimited fields of a message that have this number.
function fieldsOf(bytes, wanted) {
  const found = [];
  let at = 0;
  const next = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      value += (bytes[at] & 127) * scale;
      if (bytes[at++] < 128) return value;
    }
  };
  while (at < bytes.length) {
    const tag = next(), length = next();
    if (tag % 8 !== 2) continue;
    if (tag >> 3 === wanted) found.push(bytes.subarray(at, at + length));
    at += length;
  }
  return found;
}

const dig = (bytes, ...fields) =>
  fields.reduce((messages, field) => messages.flatMap((message) => fieldsOf(message, field)), [bytes]);

// As much of a web worker as the bundle uses.
const worker = {
  console: { ...console, warn() {} }, performance, TextDecoder, setTimeout, clearTimeout, crypto, Uint8Array,
  location: { href: "file:///" },
  importScripts() {},
  XMLHttpRequest: class {
    open() {}
    send() { this.response = fs.readFileSync(path.join(folder, "trace_processor.wasm")); }
  },
};
worker.self = worker;
vm.runInNewContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"), worker);

let replies = [], sequence = 0;
const port = { postMessage: (data) => replies.push(Buffer.from(data)) };

function call(method, body = Buffer.alloc(0)) {
  replies = [];
  port.onmessage({ data: counted(1, Buffer.concat([varint(8), varint(sequence++), varint(16), varint(method), body])) });
  return Buffer.concat(replies);
}

setTimeout(() => {
  worker.onmessage({ data: port });
  const [failure] = dig(call(APPEND, counted(101, fs.readFileSync(trace))), 1, 201, 2);
  if (failure) throw new Error(failure.toString());
  call(FINALIZE);
  for (const sql of queries) {
    const reply = call(QUERY, counted(103, counted(1, Buffer.from(sql))));
    const [error] = dig(reply, 1, 203, 2);
    if (error) throw new Error(error.toString());
    console.log(Buffer.concat(dig(reply, 1, 203, 3, 5)).toString().replace(/\0$/, ""));
  }
});
