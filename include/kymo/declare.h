/* How declarations expand, and how arguments are checked. Private to kymo.h. */
#ifndef KYMO_DECLARE_H
#define KYMO_DECLARE_H

#include "abi.h"
#include "each.h"

#define KYMO_UNUSED_ __attribute__((unused))
#define KYMO_INLINE_ static inline __attribute__((always_inline, unused))

/* What an argument is, and so which fields take it. */
enum { KYMO_INTEGER_ = 1, KYMO_REAL_ = 2, KYMO_TEXT_ = 4, KYMO_POINTER_ = 8, KYMO_HANDLE_ = 16 };

typedef struct KymoString KymoString;

#ifdef __cplusplus
extern "C++" {
#include <type_traits>

/* The conversions of C++ refuse the rest of what does not fit. */
template <typename Given, typename Plain = typename std::decay<Given>::type>
constexpr int kymo_class_of_()
{
    return std::is_floating_point<Plain>::value ? KYMO_REAL_
           : std::is_pointer<Plain>::value      ? KYMO_TEXT_ | KYMO_POINTER_ | KYMO_HANDLE_
                                                : ~0;
}
}
#define KYMO_CLASS_(value) kymo_class_of_<decltype(value)>()
#define KYMO_ASSERT_ static_assert
#define KYMO_BOOL_ bool
#define KYMO_NULL_ nullptr
#define KYMO_WORD_(value) static_cast<uint64_t>(value)
#define KYMO_ADDRESS_(pointer) reinterpret_cast<uintptr_t>(pointer)
#else
/* 5 is the compilers' class of pointers. */
// clang-format off
#define KYMO_CLASS_(value)                                                      \
    _Generic((value),                                                           \
        float: KYMO_REAL_, double: KYMO_REAL_, long double: KYMO_REAL_,         \
        char *: KYMO_TEXT_ | KYMO_POINTER_,                                     \
        const char *: KYMO_TEXT_ | KYMO_POINTER_,                               \
        void *: KYMO_TEXT_ | KYMO_POINTER_ | KYMO_HANDLE_,                      \
        const KymoString *: KYMO_HANDLE_,                                       \
        default: __builtin_classify_type(value) == 5 ? KYMO_POINTER_ : KYMO_INTEGER_)
// clang-format on
#define KYMO_ASSERT_ _Static_assert
#define KYMO_BOOL_ _Bool
#define KYMO_NULL_ NULL
#define KYMO_WORD_(value) ((uint64_t)(value))
#define KYMO_ADDRESS_(pointer) ((uintptr_t)(pointer))
#endif

KYMO_INLINE_ uint64_t kymo_bits_of_(double value)
{
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KYMO_TYPE_(name, type, takes, pack, ...)                            \
    typedef type kymo_type_##name;                                          \
    enum { kymo_takes_##name = takes };                                     \
    KYMO_INLINE_ uint64_t kymo_word_##name(kymo_type_##name kymo_argument_) \
    {                                                                       \
        return pack(kymo_argument_);                                        \
    }                                                                       \
    static const KymoType kymo_about_##name KYMO_UNUSED_ = {__VA_ARGS__}

#define KYMO_WHOLE_(name, type, code) \
    KYMO_TYPE_(name, type, KYMO_INTEGER_, KYMO_WORD_, code, 0, KYMO_NULL_)

KYMO_WHOLE_(i8, int8_t, KYMO_CODE_I32_);
KYMO_WHOLE_(i16, int16_t, KYMO_CODE_I32_);
KYMO_WHOLE_(i32, int32_t, KYMO_CODE_I32_);
KYMO_WHOLE_(i64, int64_t, KYMO_CODE_I64_);
KYMO_WHOLE_(u8, uint8_t, KYMO_CODE_U32_);
KYMO_WHOLE_(u16, uint16_t, KYMO_CODE_U32_);
KYMO_WHOLE_(u32, uint32_t, KYMO_CODE_U32_);
KYMO_WHOLE_(u64, uint64_t, KYMO_CODE_U64_);
KYMO_WHOLE_(duration, uint64_t, KYMO_CODE_DURATION_);
KYMO_WHOLE_(bytes, uint64_t, KYMO_CODE_BYTES_);
/* Before C23, <stdbool.h> turns the one name into the other. */
KYMO_TYPE_(bool, KYMO_BOOL_, KYMO_INTEGER_, KYMO_WORD_, KYMO_CODE_BOOL_, 0, KYMO_NULL_);
KYMO_TYPE_(_Bool, KYMO_BOOL_, KYMO_INTEGER_, KYMO_WORD_, KYMO_CODE_BOOL_, 0, KYMO_NULL_);
KYMO_TYPE_(f32, float, KYMO_INTEGER_ | KYMO_REAL_, kymo_bits_of_, KYMO_CODE_F64_, 0, KYMO_NULL_);
KYMO_TYPE_(f64, double, KYMO_INTEGER_ | KYMO_REAL_, kymo_bits_of_, KYMO_CODE_F64_, 0, KYMO_NULL_);
KYMO_TYPE_(str, const char *, KYMO_TEXT_, KYMO_ADDRESS_, KYMO_CODE_STRING_, 0, KYMO_NULL_);
KYMO_TYPE_(interned, const KymoString *, KYMO_HANDLE_, KYMO_ADDRESS_, KYMO_CODE_INTERNED_, 0,
           KYMO_NULL_);
KYMO_TYPE_(address, const volatile void *, KYMO_POINTER_, KYMO_ADDRESS_, KYMO_CODE_ADDRESS_, 0,
           KYMO_NULL_);

/* The parts of a (state, doc) and of a (type, name, doc). */
#define KYMO_STATE_OF_(state, doc) state
#define KYMO_STATE_ROW_OF_(state, doc) {#state, doc},
#define KYMO_TYPE_OF_(type, name, doc) type
#define KYMO_FIELD_ROW_OF_(type, name, doc) {&kymo_about_##type, #name, doc},

#define KYMO_STATE_(name, place, state) KYMO_PASTE_(name##_, KYMO_STATE_OF_ state),
#define KYMO_STATE_ROW_(name, place, state) KYMO_STATE_ROW_OF_ state
#define KYMO_FIELD_ROW_(name, place, field) KYMO_FIELD_ROW_OF_ field
#define KYMO_TAKES_(name, place, field) \
    , kymo_field_##place##_of_##name = KYMO_PASTE_(kymo_takes_, KYMO_TYPE_OF_ field)
#define KYMO_PARAMETER_(name, place, field) \
    , KYMO_PASTE_(kymo_type_, KYMO_TYPE_OF_ field) kymo_argument_##place
#define KYMO_STORE_(name, place, field) \
    *kymo_values_++ = KYMO_PASTE_(kymo_word_, KYMO_TYPE_OF_ field)(kymo_argument_##place);
#define KYMO_ARGUMENT_(name, place, value) , value
#define KYMO_CHECK_(name, place, value)                                      \
    KYMO_ASSERT_((KYMO_CLASS_(value) & kymo_field_##place##_of_##name) != 0, \
                 "KYMO_EMIT(" #name "): " #value " has the wrong type for its field");

#define KYMO_ENUM_(name, ...)                                               \
    enum name { KYMO_EACH_(KYMO_STATE_, name, __VA_ARGS__) };               \
    static const KymoName kymo_states_##name[] KYMO_UNUSED_ = {             \
        KYMO_EACH_(KYMO_STATE_ROW_, name, __VA_ARGS__)};                    \
    KYMO_TYPE_(name, enum name, KYMO_INTEGER_, KYMO_WORD_, KYMO_CODE_ENUM_, \
               KYMO_COUNT_(__VA_ARGS__), kymo_states_##name)

/* What KYMO_EMIT needs to check its arguments, whether the event is compiled in or not. */
#define KYMO_SIGNATURE_(name, is_compiled, ...)                                       \
    enum {                                                                            \
        kymo_count_##name = KYMO_COUNT_(__VA_ARGS__),                                 \
        kymo_compiled_##name = is_compiled KYMO_EACH_(KYMO_TAKES_, name, __VA_ARGS__) \
    };                                                                                \
    KYMO_INLINE_ void kymo_pack_##name(                                               \
        uint64_t *kymo_values_ KYMO_EACH_(KYMO_PARAMETER_, name, __VA_ARGS__))        \
    {                                                                                 \
        KYMO_EACH_(KYMO_STORE_, name, __VA_ARGS__)                                    \
        if (!KYMO_COUNT_(__VA_ARGS__))                                                \
            *kymo_values_ = 0;                                                        \
    }                                                                                 \
    KYMO_ASSERT_(KYMO_COUNT_(__VA_ARGS__) <= KYMO_MAX_FIELDS_, #name " has over 32 fields")

#define KYMO_EVENT_IN_(name, kind, flags, ...)                                               \
    static const KymoField kymo_fields_##name[] = {                                          \
        KYMO_EACH_(KYMO_FIELD_ROW_, name, __VA_ARGS__){KYMO_NULL_, KYMO_NULL_, KYMO_NULL_}}; \
    static KymoEvent kymo_event_##name = {"1",                                               \
                                          kymo_abi_send_first,                               \
                                          0,                                                 \
                                          flags,                                             \
                                          KYMO_COUNT_(__VA_ARGS__),                          \
                                          kymo_fields_##name,                                \
                                          &kymo_kind_##kind,                                 \
                                          #name,                                             \
                                          KYMO_FIRST_(__VA_ARGS__, ~)};                      \
    __attribute__((constructor)) static void kymo_declare_##name(void)                       \
    {                                                                                        \
        kymo_abi_declare(&kymo_event_##name);                                                \
    }                                                                                        \
    KYMO_SIGNATURE_(name, 1, __VA_ARGS__)

/* The event is never defined: only dead code names it. */
#define KYMO_EVENT_OUT_(name, kind, flags, ...)                 \
    extern KymoEvent kymo_event_##name KYMO_UNUSED_;            \
    KYMO_ASSERT_(sizeof kymo_kind_##kind != 0, "no such kind"); \
    KYMO_SIGNATURE_(name, 0, __VA_ARGS__)

#define KYMO_EMIT_AS_(name, ...) KYMO_EMIT_(name, __VA_ARGS__)
#define KYMO_EMIT_(name, ...)                                                                      \
    do {                                                                                           \
        KYMO_ASSERT_(KYMO_COUNT_(__VA_ARGS__) == kymo_count_##name,                                \
                     "KYMO_EMIT(" #name "): wrong number of arguments");                           \
        KYMO_EACH_(KYMO_CHECK_, name, __VA_ARGS__)                                                 \
        if (kymo_compiled_##name != 0 && __builtin_expect(kymo_is_open_(&kymo_event_##name), 0)) { \
            uint64_t kymo_values_[KYMO_COUNT_(__VA_ARGS__) + 1];                                   \
            kymo_pack_##name(kymo_values_ KYMO_EACH_(KYMO_ARGUMENT_, name, __VA_ARGS__));          \
            __atomic_load_n(&kymo_event_##name.send, __ATOMIC_ACQUIRE)(&kymo_event_##name,         \
                                                                       kymo_values_);              \
        }                                                                                          \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

KYMO_INLINE_ char kymo_is_open_(const KymoEvent *kymo_site_)
{
    return __atomic_load_n(__atomic_load_n(&kymo_site_->gate, __ATOMIC_RELAXED), __ATOMIC_RELAXED);
}

KYMO_INLINE_ const void *kymo_call_(int call, const char *text, const void *data, uint64_t number)
{
#ifdef KYMO_DISABLE
    (void)call, (void)text, (void)data, (void)number;
#else
    if (__builtin_expect(kymo_abi_is_on, 0))
        return kymo_abi_call(call, text, data, number);
#endif
    return KYMO_NULL_;
}

#ifdef KYMO_DISABLE
#define KYMO_EVENT_ KYMO_EVENT_OUT_
#else
#define KYMO_EVENT_ KYMO_EVENT_IN_
#endif

#ifdef KYMO_DISABLE_HOT
#define KYMO_HOT_EVENT_ KYMO_EVENT_OUT_
#else
#define KYMO_HOT_EVENT_ KYMO_EVENT_
#endif

#endif
