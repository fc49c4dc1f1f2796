"""Ops whose kernels may choose a result or its form, under the real `opinfo run`."""

ONLY_F32 = 'opinfo.NumPy("kernels", "1.0", devices=[Device("cpu", dtypes=["f32"])])'


def statuses(gate, direction):
    cells = [cell for cell in gate.cells() if cell["pass"] == direction and not cell["with"]]
    return {cell["op"]: cell["status"] for cell in cells}


def test_the_gradient_of_dropout_drops_what_its_result_does(script, gate):
    bindings = """
        def dropout(input, p, seed):
            is_kept = np.random.default_rng(seed).random(input.shape) >= p
            return np.where(is_kept, input / np.float32(1 - p), np.float32(0))
        for variant, backward in dict(
            right=lambda input, upstream, p, seed: [dropout(upstream, p, seed)],
            reseeded=lambda input, upstream, p, seed: [dropout(upstream, p, seed + 9)],
            unscaled=lambda input, upstream, p, seed: [dropout(upstream, p, seed) * (1 - p)],
        ).items():
            kernels.bind("dropout", dropout, variant=variant, backward=backward)
    """
    script(bindings, ONLY_F32)
    run = gate.run(OPINFO_FAMILIES="basic,layout")
    assert statuses(gate, "backward") == {
        "dropout.right": "ok",
        "dropout.reseeded": "wrong",
        "dropout.unscaled": "wrong",
    }
    assert "the gradient drops other elements than the result" in run.stdout


def test_the_gradient_of_a_factor_is_held_to_the_signs_that_the_kernel_chose(script, gate):
    bindings = """
        def qr(sign):
            return lambda input: tuple(sign * factor for factor in np.linalg.qr(input))
        def gradient(sign):
            def backward(input, upstream):
                q, r = qr(sign)(input)
                inner, rank = upstream.mT @ q, q.shape[-1]
                mirrored = np.tril(inner) + np.tril(inner, -1).mT
                of_input = np.zeros_like(input)
                of_input[..., :rank] = (upstream - q @ mirrored) @ np.linalg.inv(r[..., :rank]).mT
                return [of_input]
            return backward
        kernels.bind("qr", qr(1), backward=gradient(1))
        kernels.bind("qr", qr(-1), variant="negated", backward=gradient(-1))
        kernels.bind("qr", qr(-1), variant="mixed", backward=gradient(1))
        kernels.bind("qr", qr(1), variant="absent", backward=lambda input, upstream: [None])
        kernels.bind("qr", qr(2), variant="doubled", backward=gradient(2))
    """
    script(bindings, ONLY_F32)
    gate.run(OPINFO_FAMILIES="basic")
    assert statuses(gate, "backward") == {
        "qr": "ok",
        "qr.negated": "ok",
        "qr.mixed": "wrong",
        "qr.absent": "wrong",
        "qr.doubled": "unchecked",
    }


def test_a_gradient_may_come_from_a_later_output(script, gate):
    bindings = """
        def of_logarithm(input, upstream):
            return [upstream[..., None, None] * np.linalg.inv(input).mT]
        def of_values(input, upstream):
            u, _, vh = svd(input)
            return [u * upstream[..., None, :] @ vh]
        def svd(input):
            return tuple(np.linalg.svd(input, full_matrices=False))
        def slogdet(input):
            return tuple(np.linalg.slogdet(input))
        kernels.bind("slogdet", slogdet, backward=of_logarithm)
        kernels.bind("svd", svd, backward=of_values)
        kernels.bind("slogdet", slogdet, variant="transposed",
                     backward=lambda input, upstream: [of_logarithm(input, upstream)[0].mT])
        kernels.bind("svd", svd, variant="rising",
                     backward=lambda input, upstream: of_values(input, upstream[..., ::-1]))
    """
    script(bindings, ONLY_F32)
    gate.run(OPINFO_FAMILIES="basic")
    assert statuses(gate, "backward") == {
        "slogdet": "ok",
        "svd": "ok",
        "slogdet.transposed": "wrong",
        "svd.rising": "wrong",
    }


def test_a_kernel_for_powers_of_two_is_told_so_and_then_judged_in_every_family(script, gate):
    bindings = """
        def rfft(input, axis, norm):
            assert input.shape[axis].bit_count() == 1, "the length must be a power of two"
            return np.fft.rfft(input, None, axis, norm)
        kernels.bind("rfft", rfft, limits=[Limit.last_axis("axis")], constraints=[{}])
    """
    script(bindings.format(""), ONLY_F32)
    assert "is a power of two, as fresh samples confirm" in gate.run().stdout
    [guessed] = gate.cells()
    script(bindings.format('Constraint.power_of_two("input", -1)'), ONLY_F32)
    gate.run()
    [declared] = gate.cells()
    assert (guessed["status"], declared["status"]) == ("partial", "ok")
    assert declared["passed"] > 2 * guessed["passed"]


def test_a_spectrum_may_come_as_its_two_parts_and_is_judged_at_their_precision(script, gate):
    bindings = """
        def in_parts(parts):
            def rfft(input, axis, norm):
                spectrum = np.fft.rfft(input.astype("f8"), None, axis, norm)
                return np.stack(parts(spectrum), -1).astype(input.dtype)
            return rfft
        kernels.bind("rfft", in_parts(lambda z: [z.real, z.imag]))
        kernels.bind("rfft", in_parts(lambda z: [z.real, -z.imag]), variant="conjugated")
        kernels.bind("rfft", in_parts(lambda z: [z.real]), variant="real")
    """
    script(bindings, ONLY_F32.replace('["f32"]', '["f16", "f32"]'))
    gate.run(OPINFO_FAMILIES="basic")
    assert gate.statuses("rfft") == {"f16": "ok", "f32": "ok"}
    for faulty in ["rfft.conjugated", "rfft.real"]:
        assert gate.statuses(faulty) == {"f16": "wrong", "f32": "wrong"}
