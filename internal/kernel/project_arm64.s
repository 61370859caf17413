#include "neon_arm64.h"

// GROUP points R6 at the first line of the group whose start is at R2, in the offsets at R1, sets R7
// to the number of its lines, and steps to the next start.
#define GROUP MOVWU.P 4(R2), R6; MOVWU (R2), R7; SUB R6, R7; ADD R6<<6, R1, R6

// INPUTS loads the inputs that the next four offsets at R6 name, from the row at R4, into register to.
#define INPUTS(to) \
	LDPW.P 8(R6), (R8, R9); LDPW.P 8(R6), (R10, R11); \
	ADD R8>>2, R4, R8; ADD R9>>2, R4, R9; ADD R10>>2, R4, R10; ADD R11>>2, R4, R11; \
	VLD1R (R8), [to.S4]; VLD1 (R9), to.S[1]; VLD1 (R10), to.S[2]; VLD1 (R11), to.S[3]

TEXT ·projectOneNEON(SB), NOSPLIT, $0-96
	MOVD out_base+0(FP), R0
	MOVD offsets_base+24(FP), R1
	MOVD starts_base+48(FP), R2
	MOVD starts_len+56(FP), R3
	MOVD x_base+72(FP), R4
	SUB  $1, R3
	LOOP(R3, 1, group, groups)
		GROUP
		CLEAR(16)
		LOOP(R7, 1, line, lines)
			INPUTS(V0); INPUTS(V1); INPUTS(V2); INPUTS(V3)
			EACH(FADD_4S, 0, 16, 16)
		END(R7, 1, line, lines)
		VST1.P QUAD16, 64(R0)
	END(R3, 1, group, groups)
	RET

// ADD_INPUT adds to quad sums, for every row of the block at R4, the input that a cell of the line at R9 names.
#define ADD_INPUT(cell, sums) MOVWU (4*cell)(R9), R11; ADD R11<<2, R4, R11; VLD1 (R11), QUAD0; EACH(FADD_4S, 0, sums, sums)

// STORE_ROWS stores four cells of the four rows that are in register i of each quad of sums.
#define STORE_ROWS(i) \
	MOV_16B(16+i, 0); MOV_16B(20+i, 1); MOV_16B(24+i, 2); MOV_16B(28+i, 3); \
	TRANSPOSE(0, 4, 0); \
	VST1.P [V0.S4], (R9)(R5); VST1.P [V1.S4], (R9)(R5); VST1.P [V2.S4], (R9)(R5); VST1.P [V3.S4], (R9)(R5)

// Four cells at a time keep their sums in quads 16 to 28, with a lane for each row.
TEXT ·projectBlockNEON(SB), NOSPLIT, $0-96
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R5
	MOVD offsets_base+24(FP), R1
	MOVD starts_base+48(FP), R2
	MOVD starts_len+56(FP), R3
	MOVD x_base+72(FP), R4
	LSR  $2, R5 // bytes in a row of out
	SUB  $1, R3
	LOOP(R3, 1, group, groups)
		GROUP
		MOVD $16, R8
		LOOP(R8, 4, four, fours)
			MOVD R6, R9
			MOVD R7, R10
			CLEAR(16); CLEAR(20); CLEAR(24); CLEAR(28)
			LOOP(R10, 1, line, lines)
				ADD_INPUT(0, 16); ADD_INPUT(1, 20); ADD_INPUT(2, 24); ADD_INPUT(3, 28)
				ADD $64, R9
			END(R10, 1, line, lines)
			MOVD R0, R9
			STORE_ROWS(0); STORE_ROWS(1); STORE_ROWS(2); STORE_ROWS(3)
			ADD  $16, R0
			ADD  $16, R6
		END(R8, 4, four, fours)
	END(R3, 1, group, groups)
	RET
