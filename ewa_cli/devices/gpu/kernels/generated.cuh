// Written by `make gpu-header` from maths/ and devices/gpu/layout.py. Edit those instead.
#include "primitives.cuh"

constexpr int Pixels_FLOAT = 0;
constexpr int Pixels_RGB = 1;
constexpr int Pixels_RGBA = 2;
constexpr int Pixels_YUV = 3;
constexpr int Pixels_DEPTH = 4;
constexpr float SH_DC = 0.28209479177387814f;
constexpr float HALF_LOG2_E = 0.7213475204444817f;
constexpr float LOG2_LEAST_ALPHA = -7.994353436858858f;
constexpr float MOST_ALPHA = 0.99f;
constexpr float CLEAR_ENOUGH = 0.001f;
constexpr int THREADS = 256;
constexpr int WARP = 32;
constexpr int PATCH = 8;
constexpr int TILE = 32;
constexpr int CHUNK = 1024;
constexpr int MOST_WAVES = 8;
constexpr int CLUSTER = 256;
constexpr int BANDS_PER_WORD = 8;

struct Finish {
  int pixels;
  int width;
  int height;
  Tuple<float, 3> background;
  int encodes_srgb;
};
static_assert(sizeof(Finish) == 28);

struct Lens {
  float fx;
  float fy;
  float cx;
  float cy;
  int width;
  int height;
  int parallel;
  float least_slope_x;
  float most_slope_x;
  float least_slope_y;
  float most_slope_y;
  float low_pass;
};
static_assert(sizeof(Lens) == 48);

struct SceneView {
  Lens lens;
  Tuple<float, 3> eye;
  Tuple<float, 12> camera_from_world;
  float near;
  int keeps_integral;
  int paints_depth;
};
static_assert(sizeof(SceneView) == 120);

struct alignas(16) Pixel {
  Tuple<float, 4> rgba;
};
static_assert(sizeof(Pixel) == 16);

struct alignas(16) Splat {
  float x;
  float y;
  Tuple<float, 3> shape;
  float weight;
  Tuple<float, 3> colour;
  float most_falloff;
  Long key;
};
static_assert(sizeof(Splat) == 48);

struct alignas(16) Box {
  int left;
  int top;
  int right;
  int bottom;
};
static_assert(sizeof(Box) == 16);

struct alignas(16) Pair {
  Long key;
  int splat;
  int patches;
};
static_assert(sizeof(Pair) == 16);

struct Tile {
  int open;
  int counted;
  int start;
  int length;
};
static_assert(sizeof(Tile) == 16);

struct Chunk {
  int tile;
  int first;
  int open;
};
static_assert(sizeof(Chunk) == 12);

struct Counts {
  Long groups;
  Long small_splats;
  Long large_splats;
  Long pairs;
  Long chunks;
};
static_assert(sizeof(Counts) == 40);

struct Filter {
  int* first;
  float* weights;
  int taps;
};
static_assert(sizeof(Filter) == 24);

struct Raster {
  int width;
  int height;
  int tile_columns;
  int tile_rows;
  int group_room;
  int splat_room;
  int pair_room;
  Tuple<float, 9> depths;
  Counts* counts;
  int* groups;
  Splat* splats;
  Box* boxes;
  Pair* pairs;
  Pair* spare_pairs;
  Tile* tiles;
  Chunk* chunks;
  Pixel* canvas;
  Filter columns;
  Filter rows;
  Finish finish;
  unsigned char* picture;
};
static_assert(sizeof(Raster) == 224);

struct alignas(16) Place {
  Tuple<float, 3> position;
  int rank;
};
static_assert(sizeof(Place) == 16);

struct alignas(16) Body {
  Tuple<float, 4> rotation;
  Tuple<float, 3> scale;
  float opacity;
  Tuple<float, 3> dc;
  float band_unit;
};
static_assert(sizeof(Body) == 48);

struct alignas(16) Bands {
  Tuple<int, 4> halves;
};
static_assert(sizeof(Bands) == 16);

struct alignas(16) Cluster {
  Tuple<float, 3> low;
  float scale;
  Tuple<float, 3> high;
  float opacity;
};
static_assert(sizeof(Cluster) == 32);

struct Cloud {
  int count;
  int degree;
  int band_words;
  Place* places;
  Body* bodies;
  Bands* bands;
  Cluster* clusters;
};
static_assert(sizeof(Cloud) == 48);

struct Delivery {
  Cloud cloud;
  int first;
  int count;
  int* indices;
  float* positions;
  float* rotations;
  float* scales;
  float* opacities;
  float* sh;
};
static_assert(sizeof(Delivery) == 104);

struct SceneFrame {
  Raster raster;
  SceneView view;
  Cloud cloud;
};
static_assert(sizeof(SceneFrame) == 392);

template <class Reals0>
DEVICE Real3 sh_colour(const Reals0& sh, int degree, Real3 direction);
template <class Reals0>
DEVICE Real3 with_term(Real3 colour, const Reals0& sh, int k, const Real& basis);
DEVICE Real srgb(const Real& linear);
DEVICE Real3 straight(Real4 pixel);
DEVICE Real4 displayed(const Finish& finish, Real4 pixel);
DEVICE Real3 over_background(const Finish& finish, Real4 pixel);
DEVICE Real depth(Real4 pixel);
DEVICE Real to_byte(const Real& x);
DEVICE Real luminance(Real3 colour);
DEVICE Real luma_byte(Real3 colour);
DEVICE Real2 chroma_bytes(Real3 colour);
DEVICE Real3 to_ray_space(Real3 u);
DEVICE Real3 from_ray_space(Real3 x);
DEVICE Real3 jacobian_row(Real3 u, int row);
DEVICE Real3 on_canvas(const Lens& lens, Real3 u);
DEVICE Real3 ray_through(const Lens& lens, Real3 u);
DEVICE Real3 canvas_gradient(const Lens& lens, Real3 u, int row);
DEVICE Real4 footprint(Real3 across, Real3 down);
DEVICE Real4 low_passed(Real4 covariance, const Real& variance);
DEVICE Real3 whitening(Real4 covariance);
DEVICE Real falloff(Real3 shape, const Real& dx, const Real& dy);
DEVICE Real2 reach(Real3 shape, const Real& most_falloff);
DEVICE Real least_falloff(Real3 shape, const Real& dx, const Real& dy, const Real& half_side);
DEVICE Real3 from_eye(const SceneView& view, Real3 position);
DEVICE Real3 in_camera(const SceneView& view, Real3 position);
DEVICE Real3 view_direction(const SceneView& view, Real3 position);
DEVICE Real3 along_axes(Real3 v, Real4 rotation, Real3 scale);
DEVICE Real4 splat_shape(const SceneView& view, Real3 u, Real4 rotation, Real3 scale, const Real& opacity);
DEVICE Real splat_alpha(const Real& log_opacity, const Real& halvings);
DEVICE Real clamp(const Real& x, const Real& low, const Real& high);
DEVICE Real mix(const Real& start, const Real& end, const Real& fraction);
DEVICE Real dot(Real3 u, Real3 v);
DEVICE Real3 cross(Real3 u, Real3 v);
DEVICE Real3 scaled(Real3 v, const Real& factor);
DEVICE Real3 normalised(Real3 v);
template <class Reals0>
DEVICE Real3 turned(const Reals0& matrix, Real3 v);
template <class Reals0>
DEVICE Real3 turned_back(const Reals0& matrix, Real3 v);
template <class Reals0>
DEVICE Real3 moved(const Reals0& matrix, Real3 point);

template <class Reals0>
DEVICE Real3 sh_colour(const Reals0& sh, int degree, Real3 direction) {
  const auto whole1 = direction;
  auto x = whole1[0];
  auto y = whole1[1];
  auto z = whole1[2];
  auto colour = tuple_of(0.5f + (SH_DC * sh[0]), 0.5f + (SH_DC * sh[1]), 0.5f + (SH_DC * sh[2]));
  if (degree > 0) {
    colour = with_term(colour, sh, 1, (-0.4886025119f) * y);
    colour = with_term(colour, sh, 2, 0.4886025119f * z);
    colour = with_term(colour, sh, 3, (-0.4886025119f) * x);
  }
  const auto whole2 = tuple_of(x * x, y * y, z * z);
  auto xx = whole2[0];
  auto yy = whole2[1];
  auto zz = whole2[2];
  if (degree > 1) {
    colour = with_term(colour, sh, 4, (1.09254843059f * x) * y);
    colour = with_term(colour, sh, 5, ((-1.09254843059f) * y) * z);
    colour = with_term(colour, sh, 6, 0.31539156525f * (((2.0f * zz) - xx) - yy));
    colour = with_term(colour, sh, 7, ((-1.09254843059f) * x) * z);
    colour = with_term(colour, sh, 8, 0.5462742153f * (xx - yy));
  }
  if (degree > 2) {
    colour = with_term(colour, sh, 9, ((-0.59004358993f) * y) * ((3.0f * xx) - yy));
    colour = with_term(colour, sh, 10, ((2.89061144264f * x) * y) * z);
    colour = with_term(colour, sh, 11, ((-0.45704579946f) * y) * (((4.0f * zz) - xx) - yy));
    colour = with_term(colour, sh, 12, (0.37317633259f * z) * ((2.0f * zz) - (3.0f * (xx + yy))));
    colour = with_term(colour, sh, 13, ((-0.45704579946f) * x) * (((4.0f * zz) - xx) - yy));
    colour = with_term(colour, sh, 14, (1.44530572132f * z) * (xx - yy));
    colour = with_term(colour, sh, 15, ((-0.59004358993f) * x) * (xx - (3.0f * yy)));
  }
  return tuple_of(maximum(colour[0], 0.0f), maximum(colour[1], 0.0f), maximum(colour[2], 0.0f));
}

template <class Reals0>
DEVICE Real3 with_term(Real3 colour, const Reals0& sh, int k, const Real& basis) {
  return tuple_of(colour[0] + (basis * sh[3 * k]), colour[1] + (basis * sh[(3 * k) + 1]), colour[2] + (basis * sh[(3 * k) + 2]));
}

DEVICE Real srgb(const Real& linear) {
  auto curve = (1.055f * exp2(log2(maximum(linear, 1e-09f)) * (1.0f / Real(2.4f)))) - 0.055f;
  return where(linear > 0.0031308f, curve, 12.92f * linear);
}

DEVICE Real3 straight(Real4 pixel) {
  return scaled(tuple_of(pixel[0], pixel[1], pixel[2]), 1.0f / Real(maximum(pixel[3], 1e-09f)));
}

DEVICE Real4 displayed(const Finish& finish, Real4 pixel) {
  auto alpha = clamp(pixel[3], 0.0f, 1.0f);
  const auto whole1 = tuple_of(maximum(pixel[0], 0.0f), maximum(pixel[1], 0.0f), maximum(pixel[2], 0.0f));
  auto red = whole1[0];
  auto green = whole1[1];
  auto blue = whole1[2];
  if (finish.encodes_srgb) {
    const auto whole2 = straight(tuple_of(red, green, blue, alpha));
    red = whole2[0];
    green = whole2[1];
    blue = whole2[2];
    const auto whole3 = tuple_of(alpha * srgb(red), alpha * srgb(green), alpha * srgb(blue));
    red = whole3[0];
    green = whole3[1];
    blue = whole3[2];
  }
  return tuple_of(red, green, blue, alpha);
}

DEVICE Real3 over_background(const Finish& finish, Real4 pixel) {
  auto clear = 1.0f - pixel[3];
  return tuple_of(clamp(pixel[0] + (clear * finish.background[0]), 0.0f, 1.0f), clamp(pixel[1] + (clear * finish.background[1]), 0.0f, 1.0f), clamp(pixel[2] + (clear * finish.background[2]), 0.0f, 1.0f));
}

DEVICE Real depth(Real4 pixel) {
  return where(pixel[3] > 0.001f, straight(pixel)[0], 0.0f);
}

DEVICE Real to_byte(const Real& x) {
  return floor((clamp(x, 0.0f, 1.0f) * 255.0f) + 0.5f);
}

DEVICE Real luminance(Real3 colour) {
  return ((0.2126f * colour[0]) + (0.7152f * colour[1])) + (0.0722f * colour[2]);
}

DEVICE Real luma_byte(Real3 colour) {
  return floor((219.0f * luminance(colour)) + 16.5f);
}

DEVICE Real2 chroma_bytes(Real3 colour) {
  auto y = luminance(colour);
  const auto whole1 = tuple_of((colour[2] - y) * (224.0f / Real(1.8556f)), (colour[0] - y) * (224.0f / Real(1.5748f)));
  auto blue = whole1[0];
  auto red = whole1[1];
  return tuple_of(floor(blue + 128.5f), floor(red + 128.5f));
}

DEVICE Real3 to_ray_space(Real3 u) {
  auto inverse_z = 1.0f / Real(u[2]);
  return tuple_of(u[0] * inverse_z, u[1] * inverse_z, sqrt(dot(u, u)));
}

DEVICE Real3 from_ray_space(Real3 x) {
  return scaled(tuple_of(x[0], x[1], 1.0f), x[2] / Real(sqrt(((x[0] * x[0]) + (x[1] * x[1])) + 1.0f)));
}

DEVICE Real3 jacobian_row(Real3 u, int row) {
  auto inverse_z = 1.0f / Real(u[2]);
  auto zero = 0.0f * inverse_z;
  if (row == 0) {
    return tuple_of(inverse_z, zero, ((-u[0]) * inverse_z) * inverse_z);
  }
  if (row == 1) {
    return tuple_of(zero, inverse_z, ((-u[1]) * inverse_z) * inverse_z);
  }
  return normalised(u);
}

DEVICE Real3 on_canvas(const Lens& lens, Real3 u) {
  const auto whole1 = u;
  auto x = whole1[0];
  auto y = whole1[1];
  auto distance = whole1[2];
  if (!lens.parallel) {
    const auto whole2 = to_ray_space(u);
    x = whole2[0];
    y = whole2[1];
    distance = whole2[2];
  }
  return tuple_of((lens.fx * x) + lens.cx, (lens.fy * y) + lens.cy, distance);
}

DEVICE Real3 ray_through(const Lens& lens, Real3 u) {
  if (lens.parallel) {
    auto zero = 0.0f * u[2];
    return tuple_of(zero, zero, zero + 1.0f);
  }
  return normalised(u);
}

DEVICE Real3 canvas_gradient(const Lens& lens, Real3 u, int row) {
  auto zero = 0.0f * u[2];
  if (lens.parallel) {
    if (row == 0) {
      return tuple_of(zero + lens.fx, zero, zero);
    }
    return tuple_of(zero, zero + lens.fy, zero);
  }
  auto x = clamp(u[0], lens.least_slope_x * u[2], lens.most_slope_x * u[2]);
  auto y = clamp(u[1], lens.least_slope_y * u[2], lens.most_slope_y * u[2]);
  if (row == 0) {
    return scaled(jacobian_row(tuple_of(x, y, u[2]), 0), lens.fx);
  }
  return scaled(jacobian_row(tuple_of(x, y, u[2]), 1), lens.fy);
}

DEVICE Real4 footprint(Real3 across, Real3 down) {
  auto normal = cross(across, down);
  return tuple_of(dot(across, across), dot(across, down), dot(down, down), dot(normal, normal));
}

DEVICE Real4 low_passed(Real4 covariance, const Real& variance) {
  const auto whole1 = covariance;
  auto xx = whole1[0];
  auto xy = whole1[1];
  auto yy = whole1[2];
  auto determinant = whole1[3];
  return tuple_of(xx + variance, xy, yy + variance, determinant + (variance * ((xx + yy) + variance)));
}

DEVICE Real3 whitening(Real4 covariance) {
  const auto whole1 = covariance;
  auto xy = whole1[1];
  auto yy = whole1[2];
  auto determinant = whole1[3];
  auto inverse_yy = 1.0f / Real(yy);
  auto a = sqrt((HALF_LOG2_E * yy) / Real(determinant));
  return tuple_of(a, ((-a) * xy) * inverse_yy, sqrt(HALF_LOG2_E * inverse_yy));
}

DEVICE Real falloff(Real3 shape, const Real& dx, const Real& dy) {
  auto u = (shape[0] * dx) + (shape[1] * dy);
  auto v = shape[2] * dy;
  return (u * u) + (v * v);
}

DEVICE Real2 reach(Real3 shape, const Real& most_falloff) {
  const auto whole1 = shape;
  auto a = whole1[0];
  auto b = whole1[1];
  auto c = whole1[2];
  auto half_height = sqrt(most_falloff) / Real(c);
  return tuple_of((half_height * sqrt((b * b) + (c * c))) / Real(a), half_height);
}

DEVICE Real least_falloff(Real3 shape, const Real& dx, const Real& dy, const Real& half_side) {
  const auto whole1 = shape;
  auto a = whole1[0];
  auto b = whole1[1];
  auto c = whole1[2];
  auto u = maximum(absolute((a * dx) + (b * dy)) - (half_side * (a + absolute(b))), 0.0f);
  auto v = maximum(c * (absolute(dy) - half_side), 0.0f);
  return (u * u) + (v * v);
}

DEVICE Real3 from_eye(const SceneView& view, Real3 position) {
  return tuple_of(position[0] - view.eye[0], position[1] - view.eye[1], position[2] - view.eye[2]);
}

DEVICE Real3 in_camera(const SceneView& view, Real3 position) {
  return turned(view.camera_from_world, from_eye(view, position));
}

DEVICE Real3 view_direction(const SceneView& view, Real3 position) {
  const auto whole1 = from_eye(view, position);
  auto x = whole1[0];
  auto y = whole1[1];
  auto z = whole1[2];
  if (view.lens.parallel) {
    const auto whole2 = turned_back(view.camera_from_world, tuple_of(0.0f * x, 0.0f * x, (0.0f * x) + 1.0f));
    x = whole2[0];
    y = whole2[1];
    z = whole2[2];
  }
  return normalised(tuple_of(x, y, z));
}

DEVICE Real3 along_axes(Real3 v, Real4 rotation, Real3 scale) {
  auto axis = tuple_of(rotation[1], rotation[2], rotation[3]);
  auto once = cross(v, axis);
  auto twice = cross(once, axis);
  return tuple_of((v[0] + (2.0f * ((rotation[0] * once[0]) + twice[0]))) * scale[0], (v[1] + (2.0f * ((rotation[0] * once[1]) + twice[1]))) * scale[1], (v[2] + (2.0f * ((rotation[0] * once[2]) + twice[2]))) * scale[2]);
}

DEVICE Real4 splat_shape(const SceneView& view, Real3 u, Real4 rotation, Real3 scale, const Real& opacity) {
  auto across = turned_back(view.camera_from_world, canvas_gradient(view.lens, u, 0));
  auto down = turned_back(view.camera_from_world, canvas_gradient(view.lens, u, 1));
  auto sharp = footprint(along_axes(across, rotation, scale), along_axes(down, rotation, scale));
  auto filtered = low_passed(sharp, view.lens.low_pass);
  auto peak = opacity;
  if (view.keeps_integral) {
    peak = opacity * sqrt(sharp[3] / Real(filtered[3]));
  }
  const auto whole1 = whitening(filtered);
  auto a = whole1[0];
  auto b = whole1[1];
  auto c = whole1[2];
  return tuple_of(a, b, c, log2(maximum(peak, 1e-09f)));
}

DEVICE Real splat_alpha(const Real& log_opacity, const Real& halvings) {
  auto exponent = log_opacity - halvings;
  return where(exponent >= LOG2_LEAST_ALPHA, minimum(exp2(exponent), MOST_ALPHA), 0.0f);
}

DEVICE Real clamp(const Real& x, const Real& low, const Real& high) {
  return minimum(maximum(x, low), high);
}

DEVICE Real mix(const Real& start, const Real& end, const Real& fraction) {
  return start + ((end - start) * fraction);
}

DEVICE Real dot(Real3 u, Real3 v) {
  return ((u[0] * v[0]) + (u[1] * v[1])) + (u[2] * v[2]);
}

DEVICE Real3 cross(Real3 u, Real3 v) {
  return tuple_of((u[1] * v[2]) - (u[2] * v[1]), (u[2] * v[0]) - (u[0] * v[2]), (u[0] * v[1]) - (u[1] * v[0]));
}

DEVICE Real3 scaled(Real3 v, const Real& factor) {
  return tuple_of(v[0] * factor, v[1] * factor, v[2] * factor);
}

DEVICE Real3 normalised(Real3 v) {
  return scaled(v, 1.0f / Real(sqrt(dot(v, v) + 1e-36f)));
}

template <class Reals0>
DEVICE Real3 turned(const Reals0& matrix, Real3 v) {
  return tuple_of(((matrix[0] * v[0]) + (matrix[1] * v[1])) + (matrix[2] * v[2]), ((matrix[4] * v[0]) + (matrix[5] * v[1])) + (matrix[6] * v[2]), ((matrix[8] * v[0]) + (matrix[9] * v[1])) + (matrix[10] * v[2]));
}

template <class Reals0>
DEVICE Real3 turned_back(const Reals0& matrix, Real3 v) {
  return tuple_of(((matrix[0] * v[0]) + (matrix[4] * v[1])) + (matrix[8] * v[2]), ((matrix[1] * v[0]) + (matrix[5] * v[1])) + (matrix[9] * v[2]), ((matrix[2] * v[0]) + (matrix[6] * v[1])) + (matrix[10] * v[2]));
}

template <class Reals0>
DEVICE Real3 moved(const Reals0& matrix, Real3 point) {
  const auto whole1 = turned(matrix, point);
  auto x = whole1[0];
  auto y = whole1[1];
  auto z = whole1[2];
  return tuple_of(x + matrix[3], y + matrix[7], z + matrix[11]);
}
