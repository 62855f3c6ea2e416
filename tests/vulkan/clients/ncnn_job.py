"""A product through ncnn, whose small integers every precision holds exactly."""

import ncnn
import numpy as np

a, b = np.random.default_rng(1).integers(-3, 4, (2, 64, 64)).astype(np.float32)
with ncnn.Net() as net:
    net.opt.use_vulkan_compute = True
    net.load_param_mem("7767517\n3 3\nInput a 0 1 a\nInput b 0 1 b\nGemm g 2 1 a b d\n")
    net.load_model(ncnn.DataReaderFromEmpty())
    with net.create_extractor() as extractor:
        extractor.input("a", ncnn.Mat(a).clone())
        extractor.input("b", ncnn.Mat(b).clone())
        status, d = extractor.extract("d")
assert status == 0
np.testing.assert_array_equal(np.array(d), a @ b)
