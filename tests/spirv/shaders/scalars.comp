#version 460
#extension GL_EXT_integer_dot_product : require
#include "prelude.glsl"

void integers() {
  const uint a = random(), b = random() >> (random() % 31) | 1, n = random() % 32;
  const int x = int(a), y = int(b);
  put(a + b); put(a - b); put(a * b); put(a / b); put(a % b); put(-x); put(x / (y | 2));
  put((x >> 1 & 0xFFFFF) % (y & 0xFFF)); put(~a & b | a ^ n); put(a << n); put(a >> n); put(x >> n);
  put(a < b); put(x < y); put(a >= b); put(x >= y); put(x > y != a > b); put(x <= y || a <= n);
  put(abs(x)); put(sign(x)); put(min(a, b)); put(max(x, y)); put(clamp(x, -99, 1 << 30));
  put(bitCount(a)); put(bitfieldReverse(a)); put(findLSB(a << n)); put(findMSB(b)); put(findMSB(x));
  const int offset = int(n), bits = int(random() % (32 - n));
  put(bitfieldExtract(a, offset, bits)); put(bitfieldExtract(x, offset, bits));
  put(bitfieldInsert(a, b, offset, bits));
  uint high, low;
  put(uaddCarry(a, b, high)); put(high); put(usubBorrow(a, b, high)); put(high);
  umulExtended(a, b, high, low); put(high); put(low);
  int signed_high, signed_low;
  imulExtended(x, y, signed_high, signed_low); put(signed_high);

  put(int(int8_t(a) * int8_t(b))); put(uint(uint16_t(a) + uint16_t(b))); put(int(int16_t(a) >> 3));
  const uint64_t wide = pack64(uvec2(a, b));
  put(wide * wide); put(wide / b); put(uint64_t(int64_t(x) * y >> 7)); put(uint(unpack16(wide).z));
  put(pack32(unpack8(a).wzyx));
  put(dotPacked4x8EXT(x, y)); put(dotPacked4x8EXT(a, b)); put(dotPacked4x8EXT(x, b));
  put(dotPacked4x8AccSatEXT(x, y, 0x7FFFFF00)); put(dotPacked4x8AccSatEXT(a, b, 0xFFFF0000u));
  put(dotEXT(unpack8(x), unpack8(y)));
}

void floats() {
  precise float x = any_normal(), y = any_normal();
  precise float sum = x + y, difference = x - y, product = x * y;
  put(sum); put(difference); put(product); put(-x); put(abs(x)); put(sign(x));
  put(floor(x)); put(ceil(x) + 9); put(trunc(x) + 9); put(roundEven(x) + 99); put(fract(x));
  put(min(x, y)); put(max(x, y)); put(clamp(x, -1.0, 2.0)); put(step(x, y));
  put(x < y); put(x >= y); put(x != y); put(isinf(x * 3e38)); put(mix(x, y, x > 0));
  int exponent;
  put(frexp(x, exponent)); put(exponent); put(ldexp(y, exponent));
  float whole;
  put(abs(modf(x, whole))); put(abs(whole));
  put(int(x * 1024)); put(uint(abs(x) * 1024)); put(uint64_t(int64_t(x * 1e12)));
  put(float(random())); put(float(int(random()))); put(float(pack64(uvec2(random(), random()))));
  const f16vec2 halves = unpackFloat2x16(random() & 0x8FFF8FFFu | 0x30003000u);
  precise float16_t half_sum = halves.x + halves.y, half_product = halves.x * halves.y;
  put(packFloat2x16(f16vec2(half_sum, half_product))); put(unpackHalf2x16(packFloat2x16(halves)));
  precise double wide = double(x) * double(y);
  put(doubleBitsToUint64(wide)); put(float(wide));
  const vec4 v = vec4(small(), small(), small(), small());
  put(packHalf2x16(v.xy)); put(packSnorm4x8(v / 4)); put(packUnorm4x8(v / 4));
  put(packSnorm2x16(v.xy / 4)); put(packUnorm2x16(v.zw / 4));
}

// Devices approximate these, so only their leading bits are compared, at arguments where those
// are far from a boundary.
void approximations() {
  const float x = 0.3 + 0.25 * float(gl_LocalInvocationIndex % 2);
  const float values[] = {sin(x), cos(x), tan(x), asin(x), acos(x), atan(x), atan(x, 2.0), sinh(x),
                          cosh(x), tanh(x), asinh(x), acosh(x + 1), atanh(x), pow(x, 1.5), exp(x),
                          exp2(x), log(x), log2(x), sqrt(x), inversesqrt(x), radians(x * 50),
                          degrees(x), smoothstep(0.0, 1.0, x), mix(1.0, 3.0, x), mod(-x, 0.22),
                          1 / x, length(vec2(x, 1)), distance(vec2(x), vec2(1, 2)),
                          normalize(vec2(x, 1)).x, refract(vec2(x, -0.8), vec2(0, 1), 0.9).y,
                          unpackSnorm4x8(uint(x * 300)).x, unpackUnorm2x16(uint(x * 9e4)).x};
  for (int i = 0; i < values.length(); ++i) put(int(floor(values[i] * 32)));
}

void composites() {
  const vec3 u = vec3(small(), small(), small()), v = vec3(small(), small(), small());
  put(dot(u, v) + 999); put(cross(u, v) + 999); put(reflect(u, v)); put(faceforward(u, v, u.zxy));
  put(fma(u, v, u) + 999); put(u[random() % 3]); put(any(lessThan(u, v))); put(all(lessThan(u, v)));
  vec3 w = u;
  w[random() % 3] = 7;
  put(w);
  const mat2x3 m = mat2x3(u, v);
  put(m * u.xy + 999); put(v * m + 999); put((transpose(m) * m)[1] + 999); put(outerProduct(u, v.xy)[1]);
}

void main() {
  integers();
  floats();
  approximations();
  composites();
}
