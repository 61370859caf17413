#include "neon_arm64.h"

TEXT ·signsNEON(SB), NOSPLIT, $0-84
	MOVD code_base+0(FP), R0
	MOVD y_base+24(FP), R1
	MOVD y_len+32(FP), R3
	MOVD centre_base+48(FP), R2
	BIT_VALUES
	SPLAT($0x80000000, V30)
	CLEAR(16); CLEAR(20); CLEAR(24)
	LOOP(R3, 16, quad, quads)
		VLD1.P 64(R1), QUAD0
		VLD1.P 64(R2), QUAD4
		EACH(FSUB_4S, 4, 0, 0)
		EACH(FMLA_4S, 0, 0, 16)
		MAP(FABS_4S, 0, 8)
		EACH(FADD_4S, 8, 20, 20)
		WITH(AND_16B, 30, 0, 8)
		EACH(EOR_16B, 8, 4, 4)
		EACH(FADD_4S, 4, 24, 24)
		WITH(CMTST_4S, 30, 0, 0)
		STORE_BITS(R0)
	END(R3, 16, quad, quads)
	TOTAL_S(16); TOTAL_S(20); TOTAL_S(24)
	FMOVS F16, squares+72(FP)
	FMOVS F20, sizes+76(FP)
	FMOVS F24, along+80(FP)
	RET

// TABLE makes in V4 the table of the next four values at R1. V28 and V29 hold the signs that the
// first two take in each lane, V30 the factor, and V31 64 in each byte.
#define TABLE \
	VLD4R.P 16(R1), QUAD0; \
	FMUL_4S(28, 0, 0); FMLA_4S(29, 1, 0); \
	FSUB_4S(2, 0, 1); FADD_4S(2, 0, 0); \
	FADD_4S(3, 0, 4); FADD_4S(3, 1, 5); FSUB_4S(3, 0, 6); FSUB_4S(3, 1, 7); \
	WITH(FMUL_4S, 30, 4, 4); MAP(FCVTNS_4S, 4, 4); NARROW(4, 4); VADD V31.B16, V4.B16, V4.B16

TEXT ·tablesNEON(SB), NOSPLIT, $0-52
	MOVD query_base+24(FP), R1
	MOVD query_len+32(FP), R2
	SPLAT($0x0da24260, V16) // 1e-30
	LOOP(R2, 16, quad, quads)
		VLD4.P 64(R1), QUAD0
		MAP(FABS_4S, 0, 0)
		FOLD(FADD_4S, 0, 0)
		FMAX_4S(0, 16, 16)
	END(R2, 16, quad, quads)
	FMAXV_S(16, 16)
	FMOVS $63.0, F17
	FDIVS F17, F16, F0
	FMOVS F0, ret+48(FP)

	FDIVS F16, F17, F0
	VDUP  V0.S[0], V30.S4
	VMOVQ $0xbf8000003f800000, $0xbf8000003f800000, V28 // 1, -1, 1, -1
	VMOVQ $0x3f8000003f800000, $0xbf800000bf800000, V29 // 1, 1, -1, -1
	VMOVI $64, V31.B16
	MOVD  dst_base+0(FP), R0
	MOVD  query_base+24(FP), R1
	MOVD  query_len+32(FP), R2
	LOOP(R2, 32, word, words)
		MOVD $4, R3
		LOOP(R3, 1, byte, bytes)
			TABLE
			FMOVQ.P F4, 16(R0)
			TABLE
			FMOVQ   F4, 48(R0)
		END(R3, 1, byte, bytes)
		ADD $64, R0
	END(R2, 32, word, words)
	RET

// RUN is the bytes of code whose sums fit in 16 bits.
#define RUN 2048

// ADD_ENTRIES adds the bytes of register n to the 16-bit sums in registers d and d+1.
#define ADD_ENTRIES(n, d) UADDW_8H(n, d, d); UADDW2_8H(n, d+1, d+1)

// LOOK_UP adds, to the 16-bit sums in quad 20, what the nibbles in quad n pick from the next four tables at R10.
#define LOOK_UP(n) \
	VLD1.P 64(R10), QUAD8; \
	EACH(TBL_16B, n, 8, n); \
	ADD_ENTRIES(n, 20); ADD_ENTRIES(n+1, 22); ADD_ENTRIES(n+2, 20); ADD_ENTRIES(n+3, 22)

TEXT ·scanNEON(SB), NOSPLIT, $0-192
	MOVD  keys_base+0(FP), R20
	MOVD  slots_base+24(FP), R21
	MOVD  tables_len+56(FP), R14
	MOVD  rows_base+72(FP), R2
	MOVD  which_base+96(FP), R0
	MOVD  which_len+104(FP), R1
	MOVD  bases_base+120(FP), R8
	MOVD  shifts_base+144(FP), R9
	MOVD  ahead+176(FP), R4
	LSR   $1, R14 // bytes of code in a block
	ADD   $64, R14, R3
	MOVD  $RUN, R15
	BEGIN_APPEND
	SPLAT(step+168(FP), V30)
	SPLAT(limit+172(FP), V29)
	VMOVI $15, V28.B16
	VMOVQ $0x0000000100000000, $0x0000000300000002, V24 // quad 24 counts from 0 to 15
	SPLAT($4, V0)
	ADD_4S(0, 24, 25); ADD_4S(0, 25, 26); ADD_4S(0, 26, 27)
	GATHER
		MOVD tables_base+48(FP), R10
		MOVD R14, R11
		CLEAR(16)

run:
		CMP  R15, R11
		CSEL LT, R11, R15, R12
		SUB  R12, R11
		CLEAR(20)
		LOOP(R12, 64, word, words)
			VLD1.P 64(R6), QUAD0
			WITH(USHR_16B, 4, 0, 4)
			WITH(AND_16B, 28, 0, 0)
			LOOK_UP(0)
			LOOK_UP(4)
		END(R12, 64, word, words)
		VADD    V22.H8, V20.H8, V20.H8
		VADD    V23.H8, V21.H8, V21.H8
		VUADDW  V20.H4, V16.S4, V16.S4
		VUADDW2 V20.H8, V17.S4, V17.S4
		VUADDW  V21.H4, V18.S4, V18.S4
		VUADDW2 V21.H8, V19.S4, V19.S4
		CBNZ    R11, run

		VLD1R.P 4(R8), [V12.S4]
		VLD1R.P 4(R9), [V13.S4]
		VLD1    (R6), QUAD0 // the offsets
		WITH(SHL_4S, 16, 0, 4) // the slopes
		MAP(SCVTF_4S, 16, 16)
		FILL(13, 8)
		WITH(FMLA_4S, 30, 16, 8)
		EACH(FMLA_4S, 4, 8, 0)
		WITH(FADD_4S, 12, 0, 0)
		WITH(FCMLE_4S, 29, 0, 8)
		IF_NONE(8, next)
		LSL     $4, R7
		VDUP    R7, V12.S4
		WITH(ADD_4S, 12, 24, 4)
		APPEND
		B       next

done:
	MOVD keys_base+0(FP), R0
	SUB  R0, R20
	LSR  $2, R20
	MOVD R20, ret+184(FP)
	RET
