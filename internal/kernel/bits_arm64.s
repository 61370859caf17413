#include "neon_arm64.h"

// OVER_STRINGS and END_STRINGS enclose code that runs for each 16 of the R1 strings in the panel at
// R2, which have R3 words. It finds their first words at R6, and the others R10 bytes apart.
#define OVER_STRINGS \
	MOVD $256, R10; \
	LOOP(R1, 64, block, blocks); \
		MOVD R2, R4; MOVD $64, R5; \
		LOOP(R5, 16, quad, quads); \
			MOVD R4, R6
#define END_STRINGS \
			ADD $64, R4; \
		END(R5, 16, quad, quads) \
		ADD R3<<8, R2; \
	END(R1, 64, block, blocks)

TEXT ·addDifferingNEON(SB), NOSPLIT, $0-80
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R1
	MOVD  panel_base+24(FP), R2
	MOVD  query_len+56(FP), R3
	SPLAT(base+72(FP), V29)
	SPLAT(scale+76(FP), V30)
	VMOVI $1, V31.B16
	OVER_STRINGS
		MOVD query_base+48(FP), R7
		MOVD R3, R8
		CLEAR(16)
		LOOP(R8, 1, word, words)
			VLD1R.P 4(R7), [V4.S4]
			VLD1.P  (R6)(R10), QUAD0
			WITH(EOR_16B, 4, 0, 0)
			MAP(CNT_16B, 0, 0)
			WITH(UDOT_4S, 31, 0, 16)
		END(R8, 1, word, words)
		MAP(SCVTF_4S, 16, 16)
		FILL(29, 4)
		WITH(FMLA_4S, 30, 16, 4)
		VLD1   (R0), QUAD0
		EACH(FADD_4S, 4, 0, 0)
		VST1.P QUAD0, 64(R0)
	END_STRINGS
	RET

TEXT ·pickTablesNEON(SB), NOSPLIT, $0-72
	MOVD  tables_base+0(FP), R0
	MOVD  tables_len+8(FP), R3
	MOVD  unset_base+24(FP), R1
	MOVD  set_base+48(FP), R2
	VMOVQ $0xffffffff00000000, $0xffffffff00000000, V30 // the lanes whose number has bit 0
	VMOVQ $0x0000000000000000, $0xffffffffffffffff, V31 // and bit 1
	LOOP(R3, 16, table, tables)
		VLD4R.P 16(R1), QUAD0
		VLD4R.P 16(R2), QUAD4
		VBIT    V30.B16, V4.B16, V0.B16
		VBIT    V31.B16, V5.B16, V1.B16
		FADD_4S(1, 0, 0)
		FADD_4S(6, 0, 1); FADD_4S(2, 0, 0)
		FADD_4S(3, 0, 8); FADD_4S(3, 1, 9); FADD_4S(7, 0, 10); FADD_4S(7, 1, 11)
		VST1.P  QUAD8, 64(R0)
	END(R3, 16, table, tables)
	RET

// PICK replaces the byte numbers in register at with those bytes of the table in quad 8.
#define PICK(at) VTBL at.B16, [V8.B16, V9.B16, V10.B16, V11.B16], at.B16

TEXT ·sumPickedNEON(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD panel_base+24(FP), R2
	MOVD tables_len+56(FP), R3
	LSR  $7, R3
	SPLAT($15, V29)
	SPLAT($0x04040404, V30)
	SPLAT($0x03020100, V31)
	OVER_STRINGS
		MOVD tables_base+48(FP), R7
		MOVD R3, R8
		CLEAR(16)
		LOOP(R8, 1, word, words)
			VLD1.P (R6)(R10), QUAD0
			MOVD   $8, R9
			LOOP(R9, 1, nibble, nibbles)
				VLD1.P 64(R7), QUAD8
				WITH(AND_16B, 29, 0, 4)
				WITH(USHR_4S, 4, 0, 0)
				WITH(MUL_4S, 30, 4, 4)
				WITH(ORR_16B, 31, 4, 4)
				PICK(V4); PICK(V5); PICK(V6); PICK(V7)
				EACH(FADD_4S, 4, 16, 16)
			END(R9, 1, nibble, nibbles)
		END(R8, 1, word, words)
		VST1.P QUAD16, 64(R0)
	END_STRINGS
	RET

TEXT ·packWithinNEON(SB), NOSPLIT, $0-56
	MOVD dst_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD x_len+32(FP), R2
	SPLAT(lo+48(FP), V29)
	SPLAT(hi+52(FP), V30)
	BIT_VALUES
	LOOP(R2, 16, quad, quads)
		VLD1.P 64(R1), QUAD0
		WITH(FCMGE_4S, 29, 0, 4)
		WITH(FCMLE_4S, 30, 0, 0)
		EACH(AND_16B, 4, 0, 0)
		STORE_BITS(R0)
	END(R2, 16, quad, quads)
	MOVD $0, R3 // the last bits
	MOVD $1, R4 // the next of them
	LOOP(R2, 1, one, ones)
		FMOVS.P 4(R1), F0
		FCMPS   F29, F0
		CSEL    GE, R4, ZR, R5
		FCMPS   F30, F0
		CSEL    LS, R5, ZR, R5
		ORR     R5, R3
		LSL     $1, R4
		MOVH    R3, (R0)
	END(R2, 1, one, ones)
	RET

// MASKS sets each lane of V0 to a mask of one of the bits at R2, from bit R3 on, and steps over
// those of size bytes of values. BEGIN_MASKS prepares R3 and V31.
#define BEGIN_MASKS MOVD $0, R3; VMOVQ $0x0000000200000001, $0x0000000800000004, V31
#define MASKS(size) \
	LSR $5, R3, R4; MOVWU (R2)(R4<<2), R4; LSRW R3, R4; ADD $(size/4), R3; \
	VDUP R4, V0.S4; CMTST_4S(31, 0, 0)

#define ADD_BY_BIT(MOVE, size) MASKS(size); VBSL V29.B16, V30.B16, V0.B16; MOVE (R0), F1; FADD_4S(0, 1, 1); MOVE.P F1, size(R0)

TEXT ·addByBitNEON(SB), NOSPLIT, $0-56
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R5
	MOVD bits_base+24(FP), R2
	SPLAT(unset+48(FP), V29)
	SPLAT(set+52(FP), V30)
	BEGIN_MASKS
	SWEEP(R5, ADD_BY_BIT)
	RET

#define NEGATE(MOVE, size) \
	MASKS(size); MOVE.P size(R1), F1; MOVE (R0), F2; \
	FNEG_4S(1, 1); VBSL V1.B16, V2.B16, V0.B16; \
	MOVE.P F0, size(R0)

TEXT ·negateWhereUnsetNEON(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD x_len+32(FP), R5
	MOVD bits_base+48(FP), R2
	BEGIN_MASKS
	SWEEP(R5, NEGATE)
	RET

#define ADD_SIGNED(sum) MASKS(16); FMOVQ.P 16(R0), F1; FNEG_4S(1, 2); VBSL V2.B16, V1.B16, V0.B16; FADD_4S(0, sum, sum)

TEXT ·sumSignedNEON(SB), NOSPLIT, $0-52
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R1
	MOVD bits_base+24(FP), R2
	BEGIN_MASKS
	CLEAR(16)
	LOOP(R1, 16, quad, quads)
		ADD_SIGNED(16); ADD_SIGNED(17); ADD_SIGNED(18); ADD_SIGNED(19)
	END(R1, 16, quad, quads)
	TOTAL_S(16)
	FMOVS F16, ret+48(FP)
	RET
