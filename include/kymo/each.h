/* Applies a macro to each of up to 64 arguments. Private to kymo.h. */
#ifndef KYMO_EACH_H
#define KYMO_EACH_H

#define KYMO_PASTE_(left, right) KYMO_PASTE_NOW_(left, right)
#define KYMO_PASTE_NOW_(left, right) left##right
#define KYMO_FIRST_(first, ...) first

/* KYMO_EACH_(m, c, skipped, a, b) gives m(c, 2, a) m(c, 1, b). ISO C has no empty variadic
 * arguments, which is why the lists here start with one that is skipped. */
#define KYMO_EACH_(m, c, ...) KYMO_PASTE_(KYMO_EACH_, KYMO_COUNT_(__VA_ARGS__))(m, c, __VA_ARGS__)
#define KYMO_COUNT_(...)                                                                           \
    KYMO_PICK_(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48,    \
               47, 46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, \
               26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5,  \
               4, 3, 2, 1, 0, ~)
#define KYMO_PICK_(a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, \
                   a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, \
                   a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, a49, \
                   a50, a51, a52, a53, a54, a55, a56, a57, a58, a59, a60, a61, a62, a63, a64,      \
                   count, ...)                                                                     \
    count

#define KYMO_EACH_0(m, c, s)
#define KYMO_EACH_1(m, c, s, a) m(c, 1, a)
#define KYMO_EACH_2(m, c, s, a, ...) m(c, 2, a) KYMO_EACH_1(m, c, s, __VA_ARGS__)
#define KYMO_EACH_3(m, c, s, a, ...) m(c, 3, a) KYMO_EACH_2(m, c, s, __VA_ARGS__)
#define KYMO_EACH_4(m, c, s, a, ...) m(c, 4, a) KYMO_EACH_3(m, c, s, __VA_ARGS__)
#define KYMO_EACH_5(m, c, s, a, ...) m(c, 5, a) KYMO_EACH_4(m, c, s, __VA_ARGS__)
#define KYMO_EACH_6(m, c, s, a, ...) m(c, 6, a) KYMO_EACH_5(m, c, s, __VA_ARGS__)
#define KYMO_EACH_7(m, c, s, a, ...) m(c, 7, a) KYMO_EACH_6(m, c, s, __VA_ARGS__)
#define KYMO_EACH_8(m, c, s, a, ...) m(c, 8, a) KYMO_EACH_7(m, c, s, __VA_ARGS__)
#define KYMO_EACH_9(m, c, s, a, ...) m(c, 9, a) KYMO_EACH_8(m, c, s, __VA_ARGS__)
#define KYMO_EACH_10(m, c, s, a, ...) m(c, 10, a) KYMO_EACH_9(m, c, s, __VA_ARGS__)
#define KYMO_EACH_11(m, c, s, a, ...) m(c, 11, a) KYMO_EACH_10(m, c, s, __VA_ARGS__)
#define KYMO_EACH_12(m, c, s, a, ...) m(c, 12, a) KYMO_EACH_11(m, c, s, __VA_ARGS__)
#define KYMO_EACH_13(m, c, s, a, ...) m(c, 13, a) KYMO_EACH_12(m, c, s, __VA_ARGS__)
#define KYMO_EACH_14(m, c, s, a, ...) m(c, 14, a) KYMO_EACH_13(m, c, s, __VA_ARGS__)
#define KYMO_EACH_15(m, c, s, a, ...) m(c, 15, a) KYMO_EACH_14(m, c, s, __VA_ARGS__)
#define KYMO_EACH_16(m, c, s, a, ...) m(c, 16, a) KYMO_EACH_15(m, c, s, __VA_ARGS__)
#define KYMO_EACH_17(m, c, s, a, ...) m(c, 17, a) KYMO_EACH_16(m, c, s, __VA_ARGS__)
#define KYMO_EACH_18(m, c, s, a, ...) m(c, 18, a) KYMO_EACH_17(m, c, s, __VA_ARGS__)
#define KYMO_EACH_19(m, c, s, a, ...) m(c, 19, a) KYMO_EACH_18(m, c, s, __VA_ARGS__)
#define KYMO_EACH_20(m, c, s, a, ...) m(c, 20, a) KYMO_EACH_19(m, c, s, __VA_ARGS__)
#define KYMO_EACH_21(m, c, s, a, ...) m(c, 21, a) KYMO_EACH_20(m, c, s, __VA_ARGS__)
#define KYMO_EACH_22(m, c, s, a, ...) m(c, 22, a) KYMO_EACH_21(m, c, s, __VA_ARGS__)
#define KYMO_EACH_23(m, c, s, a, ...) m(c, 23, a) KYMO_EACH_22(m, c, s, __VA_ARGS__)
#define KYMO_EACH_24(m, c, s, a, ...) m(c, 24, a) KYMO_EACH_23(m, c, s, __VA_ARGS__)
#define KYMO_EACH_25(m, c, s, a, ...) m(c, 25, a) KYMO_EACH_24(m, c, s, __VA_ARGS__)
#define KYMO_EACH_26(m, c, s, a, ...) m(c, 26, a) KYMO_EACH_25(m, c, s, __VA_ARGS__)
#define KYMO_EACH_27(m, c, s, a, ...) m(c, 27, a) KYMO_EACH_26(m, c, s, __VA_ARGS__)
#define KYMO_EACH_28(m, c, s, a, ...) m(c, 28, a) KYMO_EACH_27(m, c, s, __VA_ARGS__)
#define KYMO_EACH_29(m, c, s, a, ...) m(c, 29, a) KYMO_EACH_28(m, c, s, __VA_ARGS__)
#define KYMO_EACH_30(m, c, s, a, ...) m(c, 30, a) KYMO_EACH_29(m, c, s, __VA_ARGS__)
#define KYMO_EACH_31(m, c, s, a, ...) m(c, 31, a) KYMO_EACH_30(m, c, s, __VA_ARGS__)
#define KYMO_EACH_32(m, c, s, a, ...) m(c, 32, a) KYMO_EACH_31(m, c, s, __VA_ARGS__)
#define KYMO_EACH_33(m, c, s, a, ...) m(c, 33, a) KYMO_EACH_32(m, c, s, __VA_ARGS__)
#define KYMO_EACH_34(m, c, s, a, ...) m(c, 34, a) KYMO_EACH_33(m, c, s, __VA_ARGS__)
#define KYMO_EACH_35(m, c, s, a, ...) m(c, 35, a) KYMO_EACH_34(m, c, s, __VA_ARGS__)
#define KYMO_EACH_36(m, c, s, a, ...) m(c, 36, a) KYMO_EACH_35(m, c, s, __VA_ARGS__)
#define KYMO_EACH_37(m, c, s, a, ...) m(c, 37, a) KYMO_EACH_36(m, c, s, __VA_ARGS__)
#define KYMO_EACH_38(m, c, s, a, ...) m(c, 38, a) KYMO_EACH_37(m, c, s, __VA_ARGS__)
#define KYMO_EACH_39(m, c, s, a, ...) m(c, 39, a) KYMO_EACH_38(m, c, s, __VA_ARGS__)
#define KYMO_EACH_40(m, c, s, a, ...) m(c, 40, a) KYMO_EACH_39(m, c, s, __VA_ARGS__)
#define KYMO_EACH_41(m, c, s, a, ...) m(c, 41, a) KYMO_EACH_40(m, c, s, __VA_ARGS__)
#define KYMO_EACH_42(m, c, s, a, ...) m(c, 42, a) KYMO_EACH_41(m, c, s, __VA_ARGS__)
#define KYMO_EACH_43(m, c, s, a, ...) m(c, 43, a) KYMO_EACH_42(m, c, s, __VA_ARGS__)
#define KYMO_EACH_44(m, c, s, a, ...) m(c, 44, a) KYMO_EACH_43(m, c, s, __VA_ARGS__)
#define KYMO_EACH_45(m, c, s, a, ...) m(c, 45, a) KYMO_EACH_44(m, c, s, __VA_ARGS__)
#define KYMO_EACH_46(m, c, s, a, ...) m(c, 46, a) KYMO_EACH_45(m, c, s, __VA_ARGS__)
#define KYMO_EACH_47(m, c, s, a, ...) m(c, 47, a) KYMO_EACH_46(m, c, s, __VA_ARGS__)
#define KYMO_EACH_48(m, c, s, a, ...) m(c, 48, a) KYMO_EACH_47(m, c, s, __VA_ARGS__)
#define KYMO_EACH_49(m, c, s, a, ...) m(c, 49, a) KYMO_EACH_48(m, c, s, __VA_ARGS__)
#define KYMO_EACH_50(m, c, s, a, ...) m(c, 50, a) KYMO_EACH_49(m, c, s, __VA_ARGS__)
#define KYMO_EACH_51(m, c, s, a, ...) m(c, 51, a) KYMO_EACH_50(m, c, s, __VA_ARGS__)
#define KYMO_EACH_52(m, c, s, a, ...) m(c, 52, a) KYMO_EACH_51(m, c, s, __VA_ARGS__)
#define KYMO_EACH_53(m, c, s, a, ...) m(c, 53, a) KYMO_EACH_52(m, c, s, __VA_ARGS__)
#define KYMO_EACH_54(m, c, s, a, ...) m(c, 54, a) KYMO_EACH_53(m, c, s, __VA_ARGS__)
#define KYMO_EACH_55(m, c, s, a, ...) m(c, 55, a) KYMO_EACH_54(m, c, s, __VA_ARGS__)
#define KYMO_EACH_56(m, c, s, a, ...) m(c, 56, a) KYMO_EACH_55(m, c, s, __VA_ARGS__)
#define KYMO_EACH_57(m, c, s, a, ...) m(c, 57, a) KYMO_EACH_56(m, c, s, __VA_ARGS__)
#define KYMO_EACH_58(m, c, s, a, ...) m(c, 58, a) KYMO_EACH_57(m, c, s, __VA_ARGS__)
#define KYMO_EACH_59(m, c, s, a, ...) m(c, 59, a) KYMO_EACH_58(m, c, s, __VA_ARGS__)
#define KYMO_EACH_60(m, c, s, a, ...) m(c, 60, a) KYMO_EACH_59(m, c, s, __VA_ARGS__)
#define KYMO_EACH_61(m, c, s, a, ...) m(c, 61, a) KYMO_EACH_60(m, c, s, __VA_ARGS__)
#define KYMO_EACH_62(m, c, s, a, ...) m(c, 62, a) KYMO_EACH_61(m, c, s, __VA_ARGS__)
#define KYMO_EACH_63(m, c, s, a, ...) m(c, 63, a) KYMO_EACH_62(m, c, s, __VA_ARGS__)
#define KYMO_EACH_64(m, c, s, a, ...) m(c, 64, a) KYMO_EACH_63(m, c, s, __VA_ARGS__)

#endif
