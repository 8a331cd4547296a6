/* These tests cover Intel's drivers. There is no such NIC here, so a real veth is made to answer as
 * they do. */
#include <bpf/bpf.h>
#include <errno.h>
#include <linux/ethtool.h>
#include <linux/if_link.h>
#include <linux/sockios.h>
#include <stdarg.h>

#include "lab.h"
#include "receive/totals.h"

static struct {
    /* The next attach, which is the one for frames in one buffer, fails with this errno. */
    int refusal;
    bool has_statistics;
    uint64_t ring_was_full;
} driver;

/* The linker's --wrap gives these their names. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __real_bpf_link_create(int program,
                           int target,
                           enum bpf_attach_type type,
                           const struct bpf_link_create_opts *options);
int __wrap_bpf_link_create(int program,
                           int target,
                           enum bpf_attach_type type,
                           const struct bpf_link_create_opts *options);
int __real_ioctl(int descriptor, unsigned long request, ...);
int __wrap_ioctl(int descriptor, unsigned long request, ...);

int __wrap_bpf_link_create(int program,
                           int target,
                           enum bpf_attach_type type,
                           const struct bpf_link_create_opts *options) {
    int refusal = driver.refusal;
    driver.refusal = 0;
    if (refusal != 0) {
        return -refusal;
    }
    return __real_bpf_link_create(program, target, type, options);
}

/* The first of veth's statistics becomes the count of a full ring. */
int __wrap_ioctl(int descriptor, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    struct ifreq *question = va_arg(arguments, struct ifreq *);
    va_end(arguments);
    int result = __real_ioctl(descriptor, request, question);
    if (driver.has_statistics && request == SIOCETHTOOL && result == 0) {
        void *answer = question->ifr_data;
        if (*(uint32_t *)answer == ETHTOOL_GSTRINGS) {
            memcpy(((struct ethtool_gstrings *)answer)->data, "rx_dropped", sizeof "rx_dropped");
        } else if (*(uint32_t *)answer == ETHTOOL_GSTATS) {
            ((struct ethtool_stats *)answer)->data[0] = driver.ring_was_full;
        }
    }
    return result;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static struct receiver *receive_with(const char *driver_name) {
    struct receive_settings settings = receive_defaults();
    settings.ports = (struct range){5000, 5000};
    settings.ring = 256;
    assert_ok(interface_find(TESTBED_RECEIVER, &settings.interface, &error));
    snprintf(settings.interface.driver, sizeof settings.interface.driver, "%s", driver_name);
    struct receiver *receiver = receiver_start(&settings, NULL, &error);
    require(receiver, "%s", error.text);
    return receiver;
}

TEST(a_driver_whose_buffer_is_smaller_than_the_mtu_stays_in_native_mode) {
    lab_open(3420, 1);
    const int refusals[] = {EOPNOTSUPP, EINVAL};
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        driver.refusal = refusals[i];
        struct receiver *receiver = receive_with("veth");
        assert_string_equal(receiver->shared.backend->mode, "copy");
        assert_true(receiver->shared.backend->multi_buffer);
        receiver_free(receiver);
    }
}

TEST(a_full_ring_of_ice_is_loss_at_the_nic) {
    lab_open(1500, 1);
    driver.has_statistics = true;
    driver.ring_was_full = 1000;
    struct receiver *receiver = receive_with("ice");
    driver.ring_was_full += 7;
    receiver_refresh(receiver);
    assert_int_equal(totals_read(receiver)->loss.at[LOSS_NIC], 7);
    driver.has_statistics = false;
    receiver_free(receiver);
}
