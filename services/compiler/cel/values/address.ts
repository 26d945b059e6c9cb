import { Opaque } from "./value.ts";

const LONGEST_ADDRESS = 45;

export class IpAddress extends Opaque {
  readonly width: 32 | 128;
  readonly bits: bigint;

  constructor(width: 32 | 128, bits: bigint) {
    super();
    this.width = width;
    this.bits = bits;
  }

  get typeName(): string {
    return "net.IP";
  }

  /** An IPv4 address written as `::ffff:a.b.c.d`. */
  get isMapped(): boolean {
    return this.width === 128 && this.bits >> 32n === 0xffffn;
  }

  /** The address with all but its first `length` bits cleared. */
  masked(length: number): IpAddress {
    const cleared = BigInt(this.width - length);
    return new IpAddress(this.width, (this.bits >> cleared) << cleared);
  }

  equals(other: Opaque): boolean {
    return other instanceof IpAddress && other.width === this.width && other.bits === this.bits;
  }

  toSource(): string {
    return `ip("${this}")`;
  }

  /** The canonical form of RFC 5952. */
  override toString(): string {
    if (this.width === 32) return [24n, 16n, 8n, 0n].map((shift) => (this.bits >> shift) & 0xffn).join(".");
    const groups = Array.from(
      { length: 8 },
      (_, position) => (this.bits >> BigInt(112 - 16 * position)) & 0xffffn,
    );
    const text = `:${groups.map((group) => group.toString(16)).join(":")}:`;
    const [longestZeros] = (text.match(/:(?:0:){2,}/g) ?? []).toSorted(
      (left, right) => right.length - left.length,
    );
    const shortened = longestZeros ? text.replace(longestZeros, "::") : text;
    return shortened.replace(/^:(?!:)|(?<!:):$/g, "");
  }
}

export class Cidr extends Opaque {
  readonly address: IpAddress;
  readonly length: number;

  constructor(address: IpAddress, length: number) {
    super();
    this.address = address;
    this.length = length;
  }

  get typeName(): string {
    return "net.CIDR";
  }

  contains(address: IpAddress): boolean {
    if (address.width !== this.address.width) return false;
    return address.masked(this.length).equals(this.address.masked(this.length));
  }

  equals(other: Opaque): boolean {
    return other instanceof Cidr && other.length === this.length && other.address.equals(this.address);
  }

  toSource(): string {
    return `cidr("${this}")`;
  }

  override toString(): string {
    return `${this.address}/${this.length}`;
  }
}

/** As strict as Kubernetes: no leading zeros, no zone, and no IPv4 address mapped into IPv6. */
export function parseIp(text: string): IpAddress | undefined {
  if (text.length > LONGEST_ADDRESS) return undefined;
  const width = text.includes(":") ? 128 : 32;
  const bits = width === 128 ? parseIpv6(text) : parseIpv4(text);
  const address = bits === undefined ? undefined : new IpAddress(width, bits);
  return address?.isMapped ? undefined : address;
}

export function parseCidr(text: string): Cidr | undefined {
  const [, written = "", length] = /^([^/]*)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  const address = parseIp(written);
  return address && Number(length) <= address.width ? new Cidr(address, Number(length)) : undefined;
}

function parseIpv4(text: string): bigint | undefined {
  const octets = text.split(".");
  if (
    octets.length !== 4 ||
    !octets.every((octet) => /^(?:0|[1-9]\d*)$/.test(octet) && Number(octet) < 256)
  ) {
    return undefined;
  }
  return octets.reduce((bits, octet) => (bits << 8n) | BigInt(octet), 0n);
}

export function parseIpv6(text: string): bigint | undefined {
  const [head = [], tail, extra] = withoutDottedEnd(text)
    .split("::")
    .map((half) => (half === "" ? [] : half.split(":")));
  const missing = 8 - head.length - (tail?.length ?? 0);
  if (extra || (tail ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...head, ...Array<string>(missing).fill("0"), ...(tail ?? [])];
  if (!groups.every((group) => /^[\da-f]{1,4}$/i.test(group))) return undefined;
  return groups.reduce((bits, group) => (bits << 16n) | BigInt(`0x${group}`), 0n);
}

/** The last two groups may be written as an IPv4 address. */
function withoutDottedEnd(text: string): string {
  const start = text.lastIndexOf(":") + 1;
  const bits = parseIpv4(text.slice(start));
  if (bits === undefined) return text;
  return `${text.slice(0, start)}${(bits >> 16n).toString(16)}:${(bits & 0xffffn).toString(16)}`;
}
