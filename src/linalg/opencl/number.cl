// Comes before each program for real or complex numbers. REAL is float or double, and IS_COMPLEX is 0 or 1.

#define PAIR_OF_NAME(type) type##2
#define PAIR_OF(type) PAIR_OF_NAME(type)

#if IS_COMPLEX
#define NUMBER PAIR_OF(REAL)
#else
#define NUMBER REAL
#endif

/// a b + c, written so that every step can be a fused one.
NUMBER times_plus(NUMBER a, NUMBER b, NUMBER c) {
#if IS_COMPLEX
    return (NUMBER)(a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x);
#else
    return a * b + c;
#endif
}
