#include "neon_arm64.h"

TEXT ·multiplyNEON(SB), NOSPLIT, $0-48
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R2
	MOVD by_base+24(FP), R1
	LOOP(R2, 16, quad, quads)
		VLD1   (R0), QUAD0
		VLD1.P 64(R1), QUAD4
		EACH(FMUL_4S, 4, 0, 0)
		VST1.P QUAD0, 64(R0)
	END(R2, 16, quad, quads)
	RET

// BUTTERFLIES replaces the R2 values at R0 and at R1 with their sums and differences, and steps over them.
#define BUTTERFLIES \
	LOOP(R2, 16, pair, pairs); \
		VLD1 (R0), QUAD0; VLD1 (R1), QUAD4; \
		EACH(FADD_4S, 4, 0, 8); EACH(FSUB_4S, 4, 0, 4); \
		VST1.P QUAD8, 64(R0); VST1.P QUAD4, 64(R1); \
	END(R2, 16, pair, pairs)

TEXT ·butterflyNEON(SB), NOSPLIT, $0-48
	MOVD a_base+0(FP), R0
	MOVD a_len+8(FP), R2
	MOVD b_base+24(FP), R1
	BUTTERFLIES
	RET

// TWO_STAGES transforms across the registers of quad 0, lane by lane.
#define TWO_STAGES \
	FADD_4S(1, 0, 4); FSUB_4S(1, 0, 5); FADD_4S(3, 2, 6); FSUB_4S(3, 2, 7); \
	FADD_4S(6, 4, 0); FADD_4S(7, 5, 1); FSUB_4S(6, 4, 2); FSUB_4S(7, 5, 3)

TEXT ·hadamardNEON(SB), NOSPLIT, $0-24
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R3

	// The stages that stay within a quad. VLD4 transposes as it loads.
	MOVD R3, R2
	LOOP(R2, 16, quad, quads)
		VLD4   (R0), QUAD0
		TWO_STAGES
		TRANSPOSE(0, 4, 0)
		TWO_STAGES
		VST1.P QUAD0, 64(R0)
	END(R2, 16, quad, quads)

	MOVD R0, R5  // the end of x
	MOVD $16, R4 // the span of a stage

stage:
	MOVD x_base+0(FP), R1

block:
	MOVD R1, R0
	ADD  R4<<2, R1
	MOVD R4, R2
	BUTTERFLIES
	CMP  R5, R1
	BLO  block
	LSL  $1, R4
	CMP  R3, R4
	BLT  stage
	RET
