#include "neon_arm64.h"

#define ADD_MULTIPLE(MOVE, size) MOVE.P size(R1), F0; MOVE (R0), F1; FMLA_4S(31, 0, 1); MOVE.P F1, size(R0)

TEXT ·addMultipleNEON(SB), NOSPLIT, $0-52
	MOVD dst_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD x_len+32(FP), R2
	SPLAT(factor+48(FP), V31)
	SWEEP(R2, ADD_MULTIPLE)
	RET

#define SCALE(MOVE, size) MOVE (R0), F0; FMUL_4S(31, 0, 0); MOVE.P F0, size(R0)

TEXT ·scaleAllNEON(SB), NOSPLIT, $0-28
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	SPLAT(factor+24(FP), V31)
	SWEEP(R1, SCALE)
	RET

#define ADD_PRODUCTS(MOVE, size) MOVE.P size(R0), F0; MOVE.P size(R1), F1; FMLA_4S(0, 1, 16)

TEXT ·innerNEON(SB), NOSPLIT, $0-52
	MOVD a_base+0(FP), R0
	MOVD a_len+8(FP), R2
	MOVD b_base+24(FP), R1
	CLEAR(16)
	LOOP(R2, 16, quad, quads)
		VLD1.P 64(R0), QUAD0
		VLD1.P 64(R1), QUAD4
		EACH(FMLA_4S, 0, 4, 16)
	END(R2, 16, quad, quads)
	SWEEP(R2, ADD_PRODUCTS)
	TOTAL_S(16)
	FMOVS F16, ret+48(FP)
	RET

// Four rows of 16 columns of the tile stay in quads 16 to 28 while all of a and b go by.
TEXT ·addOutersNEON(SB), NOSPLIT, $0-72
	MOVD tile_base+0(FP), R0
	MOVD a_base+24(FP), R1
	MOVD $256, R10 // bytes in a row
	MOVD $64, R3
	LOOP(R3, 4, band, bands)
		MOVD b_base+48(FP), R2
		MOVD $64, R4
		LOOP(R4, 16, patch, patches)
			MOVD   R0, R5
			VLD1.P (R5)(R10), QUAD16
			VLD1.P (R5)(R10), QUAD20
			VLD1.P (R5)(R10), QUAD24
			VLD1   (R5), QUAD28
			MOVD   R1, R5
			MOVD   R2, R6
			MOVD   a_len+32(FP), R7
			LOOP(R7, 64, row, rows)
				VLD1.P (R5)(R10), [V4.S4]
				VLD1.P (R6)(R10), QUAD0
				WITH_LANE(FMLA_4S_LANE, 4, 0, 0, 16)
				WITH_LANE(FMLA_4S_LANE, 4, 1, 0, 20)
				WITH_LANE(FMLA_4S_LANE, 4, 2, 0, 24)
				WITH_LANE(FMLA_4S_LANE, 4, 3, 0, 28)
			END(R7, 64, row, rows)
			MOVD   R0, R5
			VST1.P QUAD16, (R5)(R10)
			VST1.P QUAD20, (R5)(R10)
			VST1.P QUAD24, (R5)(R10)
			VST1   QUAD28, (R5)
			ADD    $64, R0
			ADD    $64, R2
		END(R4, 16, patch, patches)
		ADD $(3*256), R0
		ADD $16, R1
	END(R3, 4, band, bands)
	RET
