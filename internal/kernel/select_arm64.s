#include "neon_arm64.h"

#define INFINITY $0x7f800000

// packLanes holds, for each set of the four lanes, the shuffle that moves them to the front.
#define LANE(at, lane) DATA ·packLanes+(at)(SB)/4, $(0x03020100+0x04040404*lane)
#define PACK(set, a, b, c, d) LANE(16*set, a); LANE(16*set+4, b); LANE(16*set+8, c); LANE(16*set+12, d)
PACK(1, 0, 0, 0, 0)
PACK(2, 1, 0, 0, 0)
PACK(3, 0, 1, 0, 0)
PACK(4, 2, 0, 0, 0)
PACK(5, 0, 2, 0, 0)
PACK(6, 1, 2, 0, 0)
PACK(7, 0, 1, 2, 0)
PACK(8, 3, 0, 0, 0)
PACK(9, 0, 3, 0, 0)
PACK(10, 1, 3, 0, 0)
PACK(11, 0, 1, 3, 0)
PACK(12, 2, 3, 0, 0)
PACK(13, 0, 2, 3, 0)
PACK(14, 1, 2, 3, 0)
PACK(15, 0, 1, 2, 3)
GLOBL ·packLanes(SB), RODATA|NOPTR, $256

// OVER_KEYS runs MANY with each 16 of the R1 keys at R0 in quad 0, then ONE with each that is left in
// every lane of V0. R2 points past them.
#define OVER_KEYS(MANY, ONE, quad, quads, one, ones) \
	MOVD R0, R2; MOVD R1, R3; \
	LOOP(R3, 16, quad, quads); VLD1.P 64(R2), QUAD0; MANY; END(R3, 16, quad, quads) \
	LOOP(R3, 1, one, ones); VLD1R.P 4(R2), [V0.S4]; ONE; END(R3, 1, one, ones)

// EXTREME folds the keys with OP, for which start changes nothing, into V16.
#define EXTREME(OP, start, quad, quads, one, ones) \
	SPLAT(start, V16); FILL(16, 16); \
	OVER_KEYS(EACH(OP, 0, 16, 16), OP(0, 16, 16), quad, quads, one, ones) \
	FOLD(OP, 16, 16)

TEXT ·argMinNEON(SB), NOSPLIT, $0-32
	MOVD keys_base+0(FP), R0
	MOVD keys_len+8(FP), R1
	EXTREME(FMIN_4S, INFINITY, minQuad, minQuads, minOne, minOnes)
	FMINV_S(16, 16)
	VDUP V16.S[0], V16.S4
	MOVD $0, R4
	LOOP(R1, 16, quad, quads)
		VLD1 (R0), QUAD0
		WITH(FCMEQ_4S, 16, 0, 0)
		IF_NONE(0, skip)
		B    quads

skip:
		ADD $64, R0
		ADD $16, R4
	END(R1, 16, quad, quads)
	LOOP(R1, 1, one, ones)
		FMOVS.P 4(R0), F0
		FCMPS   F16, F0
		BEQ     found
		ADD     $1, R4
	END(R1, 1, one, ones)
	MOVD $0, R4

found:
	MOVD R4, ret+24(FP)
	RET

TEXT ·minimaNEON(SB), NOSPLIT, $0-48
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD keys_base+24(FP), R2
	MOVD keys_len+32(FP), R3
	ADD  R3<<2, R2, R3 // the end of keys
	LSL  $2, R1, R4
	SPLAT(INFINITY, V31)
	LOOP(R1, 16, group, groups)
		FILL(31, 16)
		MOVD R2, R5
		B    test

more:
		VLD1.P (R5)(R4), QUAD0
		EACH(FMIN_4S, 0, 16, 16)

test:
		CMP    R3, R5
		BLO    more
		VST1.P QUAD16, 64(R0)
		ADD    $64, R2
	END(R1, 16, group, groups)
	RET

// REORDER turns the sign-extended bits of a float32 into an integer of the same order, or back.
#define REORDER(from, to) ASR $63, from, R26; EOR R26>>33, from, to
#define RANK(to) FMOVS F16, to; MOVW to, to; REORDER(to, to)

// A mask is -1, so subtracting it counts.
#define COUNT_MANY WITH(FCMLE_4S, 31, 0, 0); EACH(SUB_4S, 0, 16, 16)
#define COUNT_ONE FCMPS F31, F0; CINC LS, R9, R9

TEXT ·bisectNEON(SB), NOSPLIT, $0-44
	MOVD keys_base+0(FP), R0
	MOVD keys_len+8(FP), R1
	MOVD least+24(FP), R4
	MOVD most+32(FP), R5
	EXTREME(FMIN_4S, INFINITY, minQuad, minQuads, minOne, minOnes)
	FMINV_S(16, 16)
	RANK(R6) // lo
	EXTREME(FMAX_4S, $0xff800000, maxQuad, maxQuads, maxOne, maxOnes)
	FMAXV_S(16, 16)
	RANK(R7) // hi

halve:
	CMP   R7, R6
	BGE   done
	ADD   R6, R7, R8
	ASR   $1, R8 // middle
	REORDER(R8, R9)
	VDUP  R9, V31.S4
	MOVD  $0, R9 // count
	CLEAR(16)
	OVER_KEYS(COUNT_MANY, COUNT_ONE, quad, quads, one, ones)
	FOLD(ADD_4S, 16, 16)
	VADDV V16.S4, V16
	FMOVS F16, R10
	ADD   R10, R9
	CMP   R4, R9
	CSINC GE, R6, R8, R6 // too few: lo = middle + 1
	BLT   halve
	MOVD  R8, R7
	CMP   R5, R9
	BGT   halve

done:
	REORDER(R7, R7)
	MOVW R7, ret+40(FP)
	RET

TEXT ·betweenNEON(SB), NOSPLIT, $0-112
	MOVD toKeys_base+0(FP), R20
	MOVD toIDs_base+24(FP), R21
	MOVD keys_base+48(FP), R0
	MOVD keys_len+56(FP), R2
	MOVD ids_base+72(FP), R1
	BEGIN_APPEND
	SPLAT(lo+96(FP), V29)
	SPLAT(hi+100(FP), V30)
	LOOP(R2, 16, quad, quads)
		VLD1.P 64(R0), QUAD0
		WITH(FCMGT_4S, 29, 0, 4)
		WITH(FCMLE_4S, 30, 0, 8)
		EACH(AND_16B, 4, 8, 8)
		IF_NONE(8, none)
		VLD1   (R1), QUAD4
		APPEND

none:
		ADD $64, R1
	END(R2, 16, quad, quads)
	LOOP(R2, 1, one, ones)
		FMOVS.P 4(R0), F0
		MOVWU.P 4(R1), R3
		FCMPS   F29, F0
		BLE     skip
		FCMPS   F30, F0
		BHI     skip
		FMOVS.P F0, 4(R20)
		MOVW.P  R3, 4(R21)

skip:
	END(R2, 1, one, ones)
	MOVD toKeys_base+0(FP), R0
	SUB  R0, R20
	LSR  $2, R20
	MOVD R20, ret+104(FP)
	RET
