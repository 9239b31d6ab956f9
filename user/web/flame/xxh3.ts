/**
 * The 64-bit XXH3 hash, with no seed. The SVG picks a function's shade by this hash of its name, so
 * the page needs it too. The libraries that offer it need WebAssembly, which the page's content
 * security policy forbids. All the constants here are fixed by XXH3's definition.
 */
const SECRET_HEX = [
  "b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671f",
  "cb79e64eccc0e578825ad07dccff7221b8084674f743248ee03590e6813a264c",
  "3c2852bb91c300cb88d0658b1b532ea371644897a20df94e3819ef46a9deacd8",
  "a8fa763fe39c343ff9dcbbc7c70b4f1d8a51e04bcdb45931c89f7ec9d9787364",
  "eac5ac8334d3ebc3c581a0fffa1363eb170ddd51b7f0da49d316552629d4689e",
  "2b16be587d47a1fc8ff8b8d17ad031ce45cb3a8f95160428afd7fbcabb4b407e",
].join("");
const secret = new DataView(
  Uint8Array.from(SECRET_HEX.match(/../g) ?? [], (pair) => parseInt(pair, 16)).buffer,
);

const [SMALL_1, SMALL_2, SMALL_3] = [0x9e3779b1n, 0x85ebca77n, 0xc2b2ae3dn];
const PRIME_1 = 0x9e3779b185ebca87n;
const PRIME_2 = 0xc2b2ae3d27d4eb4fn;
const PRIME_3 = 0x165667b19e3779f9n;
const PRIME_4 = 0x85ebca77c2b2ae63n;
const PRIME_5 = 0x27d4eb2f165667c5n;

const wrap = (value: bigint): bigint => BigInt.asUintN(64, value);
const u64 = (bytes: DataView, at: number): bigint => bytes.getBigUint64(at, true);
const u32 = (bytes: DataView, at: number): bigint => BigInt(bytes.getUint32(at, true));
const key = (at: number): bigint => u64(secret, at);
const shiftMix = (value: bigint, bits: bigint): bigint => wrap(value) ^ (wrap(value) >> bits);
const rotate = (value: bigint, bits: bigint): bigint =>
  wrap(value << bits) | (value >> (64n - bits));
const foldProduct = (a: bigint, b: bigint): bigint => wrap(a * b) ^ ((a * b) >> 64n);
const avalanche = (value: bigint): bigint =>
  shiftMix(shiftMix(value, 37n) * 0x165667919e3779f9n, 32n);

function hashUpTo3(input: DataView, size: number): bigint {
  const byte = (at: number): number => input.getUint8(at);
  const mixed = size
    ? BigInt(byte(size - 1) + size * 2 ** 8 + byte(0) * 2 ** 16 + byte(size >> 1) * 2 ** 24) ^
      u32(secret, 0) ^
      u32(secret, 4)
    : key(56) ^ key(64);
  return shiftMix(shiftMix(shiftMix(mixed, 33n) * PRIME_2, 29n) * PRIME_3, 32n);
}

function hashUpTo8(input: DataView, size: number): bigint {
  const factor = 0x9fb21c651e98df25n;
  const keyed = ((u32(input, 0) << 32n) | u32(input, size - 4)) ^ key(8) ^ key(16);
  const mixed = wrap((keyed ^ rotate(keyed, 49n) ^ rotate(keyed, 24n)) * factor);
  return shiftMix((mixed ^ ((mixed >> 35n) + BigInt(size))) * factor, 28n);
}

function hashUpTo16(input: DataView, size: number): bigint {
  const first = u64(input, 0) ^ key(24) ^ key(32);
  const last = u64(input, size - 8) ^ key(40) ^ key(48);
  const firstReversed = input.getBigUint64(0) ^ secret.getBigUint64(24) ^ secret.getBigUint64(32);
  return avalanche(BigInt(size) + firstReversed + last + foldProduct(first, last));
}

function hashUpTo240(input: DataView, size: number): bigint {
  const mix = (at: number, keyAt: number): bigint =>
    foldProduct(u64(input, at) ^ key(keyAt), u64(input, at + 8) ^ key(keyAt + 8));
  let sum = BigInt(size) * PRIME_1;
  if (size <= 128) {
    for (let at = 0; 2 * at < size; at += 16)
      sum += mix(at, 2 * at) + mix(size - 16 - at, 2 * at + 16);
    return avalanche(sum);
  }
  for (let at = 0; at < 128; at += 16) sum += mix(at, at);
  sum = avalanche(sum);
  for (let at = 128; at + 16 <= size; at += 16) sum += mix(at, at - 125);
  return avalanche(sum + mix(size - 16, 119));
}

function hashLong(input: DataView, size: number): bigint {
  let lanes = [SMALL_3, PRIME_1, PRIME_2, PRIME_3, PRIME_4, SMALL_2, PRIME_5, SMALL_1];
  const addStripe = (at: number, keyAt: number): void => {
    lanes = lanes.map((sum, lane) => {
      const keyed = u64(input, at + 8 * lane) ^ key(keyAt + 8 * lane);
      return wrap(sum + u64(input, at + 8 * (lane ^ 1)) + (keyed & 0xffffffffn) * (keyed >> 32n));
    });
  };
  for (let stripe = 0; 64 * (stripe + 1) < size; stripe++) {
    addStripe(64 * stripe, 8 * (stripe % 16));
    if (stripe % 16 === 15)
      lanes = lanes.map((sum, lane) => wrap((shiftMix(sum, 47n) ^ key(128 + 8 * lane)) * SMALL_1));
  }
  addStripe(size - 64, 121);
  const keyed = (lane: number): bigint => (lanes[lane] ?? 0n) ^ key(11 + 8 * lane);
  let sum = BigInt(size) * PRIME_1;
  for (let lane = 0; lane < 8; lane += 2) sum += foldProduct(keyed(lane), keyed(lane + 1));
  return avalanche(sum);
}

const encoder = new TextEncoder();

/** Hashes the text's UTF-8 bytes. */
export function xxh3(text: string): bigint {
  const { buffer, byteOffset, length: size } = encoder.encode(text);
  const input = new DataView(buffer, byteOffset, size);
  if (size <= 3) return hashUpTo3(input, size);
  if (size <= 8) return hashUpTo8(input, size);
  if (size <= 16) return hashUpTo16(input, size);
  return size <= 240 ? hashUpTo240(input, size) : hashLong(input, size);
}
