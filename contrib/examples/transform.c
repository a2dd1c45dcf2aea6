/* Finds the frequency of a sine wave with FFTW. */
#include <fftw3.h>
#include <math.h>
#include <stdio.h>

enum {
    SAMPLES = 64,
    FREQUENCY = 5,
};

int main(void)
{
    double wave[SAMPLES];
    fftw_complex spectrum[SAMPLES / 2 + 1];
    fftw_plan plan = fftw_plan_dft_r2c_1d(SAMPLES, wave, spectrum, FFTW_ESTIMATE);
    for (int i = 0; i < SAMPLES; i++)
        wave[i] = sin(2 * M_PI * FREQUENCY * i / SAMPLES);
    fftw_execute(plan);
    fftw_destroy_plan(plan);

    int peak = 0;
    for (int i = 1; i <= SAMPLES / 2; i++)
        if (fabs(spectrum[i][1]) > fabs(spectrum[peak][1]))
            peak = i;
    printf("frequency: %d\n", peak);
    return 0;
}
