"""MetaX's atomic add of bfloat16 ignores its `sem`."""

import json

import bf16_relay
import support
import toys


def test_a_scalar_bf16_flag_publishes_on_metax(stand_in, tmp_path):
    variables = {"TRITON_HCU_FIX": "strict", "TRITON_CACHE_DIR": str(tmp_path)}
    done = support.python(bf16_relay.__file__, env=stand_in("metax") | variables)
    assert done.returncode == 0, done.stderr
    outcomes = {
        name: toys.outcomes(**build, arguments=bf16_relay.arguments, is_right=bf16_relay.is_right, programs=2)
        for name, build in json.loads(done.stdout).items()
    }
    assert outcomes["repaired"] == {"ok"}
    assert "wrong" in outcomes["trusting"], "a repair that leaves this atomic to the host must fail"
